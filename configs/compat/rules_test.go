package compat_test

import (
	"path/filepath"
	"strings"
	"testing"

	"sync-agent/configs"
	"sync-agent/configs/compat"
	"sync-agent/state/entry"
)

func TestFilterRulesBecomeAnExcludeFile(t *testing.T) {
	for _, test := range []struct {
		rules   string
		from    compat.Dialect
		readAs  compat.Dialect
		want    string
		refusal string
	}{
		{rules: "; old\n+ keep.tmp\n- *.tmp\n- a/b/\n", readAs: compat.Rsync, want: "**/a/b/|*.tmp|!keep.tmp"},
		{rules: "+ */\n+ *.jpg\n- *\n", readAs: compat.Rsync, want: "*|!*.jpg|!*/"},
		{rules: "- old\n!\nexclude /a/***\nH #x\n- - y, *.z\nPress", readAs: compat.Rsync, want: `Press|-\ y\, *.z|\#x|/a/|/a/**`},
		{rules: "- .git/**\n+ *.{jpg,png}\n- *\n", readAs: compat.Rclone, want: "*|!*.png|!*.jpg|!*/|.git/"},
		{rules: "a/b\n/c**.x\n", from: compat.Rclone, readAs: compat.Rclone, want: "/c*/**/*.x|/c*.x|**/a/b|!*/"},
		{rules: "a/b\n", refusal: "--from rclone or --from rsync"},
		{rules: "- a\n: .rsync-filter\n", refusal: "line 2: \": .rsync-filter\" reads rules from each folder"},
		{rules: "- a\n-! */\n", refusal: "line 2: \"-! */\" has no translation"},
		{rules: "- a\nP b\n", refusal: "about what rsync deletes"},
		{rules: "- *.{{jpe?g}}\n", refusal: "excludeRegex"},
		{rules: "- a[\n", refusal: "line 1) is not valid"},
		{rules: "- " + strings.Repeat("{a,b}", 30), refusal: "too many patterns"},
		{rules: "- " + strings.Repeat("a**", 30), refusal: "too many patterns"},
	} {
		text, err := convert(configs.Flags{File: write(t, filepath.Join(t.TempDir(), "rules"), test.rules)}, test.from)
		if err != nil {
			if test.refusal == "" || !strings.Contains(entry.Explain(err), test.refusal) {
				t.Errorf("%q is refused: %s", test.rules, entry.Explain(err))
			}
			continue
		}
		var lines []string
		for line := range strings.Lines(text) {
			if !strings.HasPrefix(line, "#") {
				lines = append(lines, strings.TrimSpace(line))
			}
		}
		saysItGuessed := strings.Contains(text, "the rules were read as "+string(test.readAs))
		if strings.Join(lines, "|") != test.want || saysItGuessed != (test.from == "") {
			t.Errorf("%q gives:\n%s", test.rules, text)
		}
	}
}

func TestARuleThatItsToolTookForPlainTextIsNamed(t *testing.T) {
	path := write(t, filepath.Join(t.TempDir(), "rules"), "- $HOME/.ssh\n- *.{tmp,bak}\n- cache\n")
	for dialect, want := range map[compat.Dialect]int{compat.Rsync: 2, compat.Rclone: 1} {
		text, err := convert(configs.Flags{File: path}, dialect)
		if err != nil || strings.Count(text, "for plain text") != want || !strings.Contains(text, "line 1) has a variable") {
			t.Errorf("%s gives %v:\n%s", dialect, err, text)
		}
	}
}
