package access

import (
	"encoding/json"

	"bungyo/internal/event"
)

// connectedPrefix begins the key of a checkpoint that is saved before a confined command first uses a host.
// It is part of the store's format.
const connectedPrefix = "connected/"

// Connect records that the confined command of a model's call is about to use a host that is allowed.
func (g *Gate) Connect(call, host string) error {
	run := g.journal.Load()
	data, err := json.Marshal(run.Redact(host))
	if err != nil {
		return err
	}
	return run.Emit(event.Origin{}.From(event.Checkpoint{Key: connectedPrefix + call, Data: data}))
}

// Connected returns the host that [Gate.Connect] has recorded for a call, or "".
func (g *Gate) Connected(call string) (host string, err error) {
	key := connectedPrefix + call
	saved, err := g.journal.Load().Record.Checkpoints(key)
	if err != nil || saved[key] == nil {
		return "", err
	}
	err = json.Unmarshal(saved[key], &host)
	return host, err
}
