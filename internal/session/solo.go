package session

import (
	"context"
	"fmt"

	"bungyo/internal/agent"
	"bungyo/internal/event"
	"bungyo/internal/role/orchestrator"
	"bungyo/internal/role/scout"
)

const soloKey = "solo"

// A soloRequest is the latest request to a model that works alone. It is part of the store's format.
type soloRequest struct {
	Key  agent.Key `json:"key"`
	Text string    `json:"text"`
}

// solo gives the request straight to the implementer or, with none, goes on with the last.
func solo(ctx context.Context, p parts, request string) (event.Result, error) {
	last, err := event.Restore[soloRequest](p.runtime.Record, soloKey)
	if err == nil && request != "" {
		last = soloRequest{agent.Key{Turn: fmt.Sprint("solo/", len(p.manager.Summaries()))}, request}
		err = p.runtime.Emit(event.Origin{}.From(event.Request{Text: request}), event.Save(soloKey, last))
	}
	if err == nil && last.Text == "" {
		err = orchestrator.ErrNoRequest
	}
	if err != nil {
		return event.Result{}, err
	}
	files, err := p.checkout.List(ctx) // it starts from what a scout starts from
	if err != nil {
		return event.Result{}, err
	}
	result, err := p.manager.Solo(ctx, agent.Call{Key: last.Key, Detach: func() {}}, last.Text, scout.Overview(files))
	if err != nil {
		return event.Result{}, err
	}
	ending := event.Result{Status: event.Done, Answer: result.Text}
	if all := p.manager.Summaries(); all[len(all)-1].State.Open() {
		ending = event.Result{Status: event.Failed, Reason: result.Text}
	}
	return ending, p.runtime.Emit(result.With...)
}
