package fakellm

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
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
	result       atomic.Pointer[object] // nil until it has ended
}

func (s *Server) createBatch(w http.ResponseWriter, req *http.Request) {
	r := s.receive(req)
	requests := gjson.GetBytes(r.Body, "requests")
	b := &batch{id: "msgbatch_" + newID(), customID: requests.Get("0.custom_id").Str, created: time.Now()}
	if len(requests.Array()) != 1 || !validName(b.customID) {
		s.recordViolations(r, "a batch must hold one request, with a valid custom_id").write(w, llm.Anthropic)
		return
	}
	ctx, cancel := context.WithCancel(s.life)
	b.cancel = cancel
	r.Body = []byte(requests.Get("0.params").Raw)
	r.Tier = event.Batch
	r.done = ctx.Done()
	s.mu.Lock()
	s.batches = append(s.batches, b)
	s.mu.Unlock()

	// As at the real API, a request that is invalid fails in its result.
	turn, failed := s.admit(r, readMessages)
	process := func() {
		if failed == nil {
			failed = r.play(turn)
		}
		switch {
		case ctx.Err() != nil || turn.BatchEnds != "":
			b.result.Store(&object{"type": cmp.Or(turn.BatchEnds, "canceled")})
		case failed != nil:
			b.result.Store(&object{"type": "errored", "error": failed.body(llm.Anthropic)})
		default:
			b.result.Store(&object{"type": "succeeded", "message": s.compose(r, turn).message()})
		}
	}
	if turn.Before == nil && turn.Delay == 0 {
		process() // so that the first poll surely finds it ended
	} else {
		go process()
	}
	writeJSON(w, http.StatusOK, b.status(req.Host))
}

// listBatches lists all in one page, the newest first.
func (s *Server) listBatches(w http.ResponseWriter, req *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	listed := []object{}
	for _, b := range slices.Backward(s.batches) {
		listed = append(listed, b.status(req.Host))
	}
	writeJSON(w, http.StatusOK, object{"data": listed, "has_more": false})
}

// serveBatch gives the status or the results of one batch, or cancels it.
func (s *Server) serveBatch(w http.ResponseWriter, req *http.Request) {
	s.mu.Lock()
	batches := s.batches
	s.mu.Unlock()
	i := slices.IndexFunc(batches, func(b *batch) bool { return b.id == req.PathValue("id") })
	if i < 0 {
		(&failure{status: http.StatusNotFound, message: "no such batch"}).write(w, llm.Anthropic)
		return
	}
	switch b := batches[i]; {
	case req.Method == http.MethodPost:
		b.cancel()
		writeJSON(w, http.StatusOK, b.status(req.Host).with(object{"processing_status": "canceling"}))
	case !strings.HasSuffix(req.URL.Path, "/results"):
		writeJSON(w, http.StatusOK, b.status(req.Host))
	case b.result.Load() == nil:
		(&failure{status: http.StatusBadRequest, message: "the batch has not ended"}).write(w, llm.Anthropic)
	default:
		w.Header().Set("Content-Type", "application/x-jsonl")
		fmt.Fprintln(w, encode(object{"custom_id": b.customID, "result": b.result.Load()}))
	}
}

func (b *batch) status(host string) object {
	status := object{
		"id": b.id, "type": "message_batch", "created_at": b.created, "request_counts": object{"processing": 1},
		"processing_status": "in_progress", "results_url": nil,
	}
	if b.result.Load() != nil {
		status["processing_status"] = "ended"
		status["results_url"] = "http://" + host + "/v1/messages/batches/" + b.id + "/results"
	}
	return status
}
