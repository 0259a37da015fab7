package fakellm

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"bungyo/internal/event"
	"bungyo/internal/llm"
)

// A Request is what a model was asked, whatever the wire format.
type Request struct {
	Wire   llm.Wire
	Model  string
	Effort string
	Tools  []string
	System string
	// Seen is all the text that the model did not write, System included.
	// Newest is the part of it after the model's last turn, System excluded.
	Seen, Newest string
	// Turns counts the model's turns so far in this conversation.
	Turns  int
	Images int
	// MaxOutput is the limit on the reply, or 0 if there is none.
	MaxOutput int
	// KeepAlive marks a request that only renews the cache.
	KeepAlive bool
	Tier      event.Tier
	Time      time.Time
	// Body is the JSON that was sent; in a batch, this request's own.
	Body   []byte
	Header http.Header
	// Billed is what the vendor would charge for, once the request has been answered.
	Billed []event.Usage

	server *Server
	done   <-chan struct{}
	stream bool
	// fallback is the model that the request names for a refusal, or "".
	fallback string
	// problems are the reasons why the real API would answer 400.
	problems []string
	prompt
}

// Offers reports whether the model may call a tool.
func (r *Request) Offers(tool string) bool { return slices.Contains(r.Tools, tool) }

// Done is closed when nobody waits for the reply any more.
func (r *Request) Done() <-chan struct{} { return r.done }

// wait reports whether somebody still waits for the reply after d.
func (r *Request) wait(d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-r.done:
		return false
	}
}

// rejectIf notes a reason to reject the request, if broken holds.
func (r *Request) rejectIf(broken bool, format string, args ...any) {
	if broken {
		r.problems = append(r.problems, fmt.Sprintf(format, args...))
	}
}

// allowOnly rejects the fields of the body that are not in the space-separated lists. A lenient server notes only
// those that it knows to be wrong.
func (r *Request) allowOnly(body node, allowed ...string) {
	for name := range body.Map() {
		noted := !r.server.Lenient || isIn(name, "temperature top_p top_k previous_response_id")
		r.rejectIf(noted && !isIn(name, strings.Join(allowed, " ")), "%s: extra inputs are not permitted", name)
	}
}
