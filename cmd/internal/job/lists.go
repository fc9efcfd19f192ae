package job

import "sync-agent/state/entry"

func (w *Wiring) wireList() error {
	return entry.Refusal(w.Config.From.String()+" cannot be a source", "name a directory")
}
