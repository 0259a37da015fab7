package access

import "bungyo/internal/event"

// connectedPrefix begins the key of a checkpoint that is saved before a confined command first uses a host.
// It is part of the store's format.
const connectedPrefix = "connected/"

// Connect records that the confined command of a model's call is about to use a host that is allowed.
func (g *Gate) Connect(call, host string) error {
	run := g.journal.Load()
	return run.Emit(event.Save(connectedPrefix+call, run.Redact(host)))
}

// Connected returns the host that [Gate.Connect] has recorded for a call, or "".
func (g *Gate) Connected(call string) (host string, err error) {
	return event.Restore[string](g.journal.Load().Record, connectedPrefix+call)
}
