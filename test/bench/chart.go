package main

import (
	"cmp"
	"fmt"
	"html"
	"io"
	"slices"
)

// The chart's layout, in pixels.
const (
	chartWidth = 720
	chartTop   = 38
	barLeft    = 260
	longestBar = 410
	barPitch   = 24
)

// drawChart writes an SVG with a bar for each outcome that has a title and a peer.
func drawChart(w io.Writer, outcomes []outcome) {
	bars := slices.DeleteFunc(slices.Clone(outcomes), func(f outcome) bool { return f.Title == "" || f.Peer == nil })
	ratio := func(f outcome) float64 { return f.Peer.over(f.Agent) }
	slices.SortStableFunc(bars, func(a, b outcome) int { return cmp.Compare(ratio(b), ratio(a)) })
	unit := float64(longestBar)
	if len(bars) > 0 {
		unit /= max(ratio(bars[0]), 1)
	}
	height := chartTop + len(bars)*barPitch + 12
	fmt.Fprintf(w, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="13" fill="#222">
<rect width="100%%" height="100%%" fill="#fff"/>
<text x="12" y="22" font-weight="bold">Times as fast as the fastest of rclone, s5cmd and mc, each tuned for the work, over TLS</text>
`, chartWidth, height)
	for i, f := range bars {
		top := chartTop + i*barPitch
		length := unit * ratio(f)
		colour := "#2b6cb0"
		if ratio(f) < 1 {
			colour = "#999"
		}
		fmt.Fprintf(w, `<text x="%d" y="%d" text-anchor="end">%s</text>`, barLeft-8, top+13, html.EscapeString(f.Title))
		fmt.Fprintf(w, `<rect x="%d" y="%d" width="%.0f" height="17" fill="%s"/>`, barLeft, top, length, colour)
		fmt.Fprintf(w, `<text x="%.0f" y="%d">%.1fx</text>`+"\n", barLeft+max(length, unit)+6, top+13, ratio(f))
	}
	fmt.Fprintf(w, `<path d="M%.0f %dV%d" stroke="#222" stroke-dasharray="3"/></svg>`+"\n", barLeft+unit, chartTop-6, height-8)
}
