package fakellm

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"bungyo/internal/event"
	"bungyo/internal/llm"
)

// A batch holds one request, which is all that bungyo puts in one. It outlives
// the connection that made it.
type batch struct {
	id, customID string
	created      time.Time
	cancel       context.CancelFunc
	// result is set before ended is closed.
	result object
	ended  chan struct{}
}

func (s *Server) createBatch(w http.ResponseWriter, req *http.Request) {
	r := s.receive(req)
	requests := gjson.GetBytes(r.Body, "requests")
	customID := requests.Get("0.custom_id").Str
	if len(requests.Array()) != 1 || !validName(customID) {
		s.recordViolations(r, "a batch must hold one request, with a valid custom_id").write(w, llm.Anthropic)
		return
	}
	ctx, cancel := context.WithCancel(s.life)
	r.Body = []byte(requests.Get("0.params").Raw)
	r.Tier = event.Batch
	r.done = ctx.Done()
	b := &batch{id: "msgbatch_" + newID(), customID: customID, created: time.Now(), cancel: cancel, ended: make(chan struct{})}
	s.mu.Lock()
	s.batches[b.id] = b
	s.mu.Unlock()

	// As at the real API, a request that is invalid fails in its result.
	turn, failed := s.admit(r, readMessages)
	process := func() {
		defer close(b.ended)
		var a *answer
		if failed == nil {
			a, failed = s.perform(r, turn)
		}
		switch {
		case a != nil:
			b.result = object{"type": "succeeded", "message": a.message()}
		case failed != nil && ctx.Err() == nil:
			b.result = object{"type": "errored", "error": failed.body(llm.Anthropic)}
		default:
			b.result = object{"type": cmp.Or(turn.BatchEnds, "canceled")}
		}
	}
	if turn.Before == nil && turn.Delay == 0 {
		process() // so that the first poll surely finds it ended
	} else {
		go process()
	}
	writeJSON(w, http.StatusOK, b.status())
}

// listBatches lists all in one page, the newest first.
func (s *Server) listBatches(w http.ResponseWriter, _ *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	listed := []object{}
	for _, b := range slices.SortedFunc(maps.Values(s.batches), func(a, b *batch) int { return b.created.Compare(a.created) }) {
		listed = append(listed, b.status().with(object{"created_at": b.created, "request_counts": object{"processing": 1}}))
	}
	writeJSON(w, http.StatusOK, object{"data": listed, "has_more": false})
}

func (s *Server) withBatch(serve func(http.ResponseWriter, *http.Request, *batch)) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		s.mu.Lock()
		b := s.batches[req.PathValue("id")]
		s.mu.Unlock()
		if b == nil {
			(&failure{status: http.StatusNotFound, message: "no such batch"}).write(w, llm.Anthropic)
			return
		}
		serve(w, req, b)
	}
}

func (b *batch) hasEnded() bool {
	select {
	case <-b.ended:
		return true
	default:
		return false
	}
}

func (b *batch) status() object {
	return object{"id": b.id, "type": "message_batch", "processing_status": "in_progress", "results_url": nil}
}

func writeBatch(w http.ResponseWriter, req *http.Request, b *batch) {
	status := b.status()
	if b.hasEnded() {
		status["processing_status"] = "ended"
		status["results_url"] = "http://" + req.Host + req.URL.Path + "/results"
	}
	writeJSON(w, http.StatusOK, status)
}

func cancelBatch(w http.ResponseWriter, _ *http.Request, b *batch) {
	b.cancel()
	writeJSON(w, http.StatusOK, b.status().with(object{"processing_status": "canceling"}))
}

func writeResults(w http.ResponseWriter, _ *http.Request, b *batch) {
	if !b.hasEnded() {
		(&failure{status: http.StatusBadRequest, message: "the batch has not ended"}).write(w, llm.Anthropic)
		return
	}
	w.Header().Set("Content-Type", "application/x-jsonl")
	fmt.Fprintln(w, encode(object{"custom_id": b.customID, "result": b.result}))
}
