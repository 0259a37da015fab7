// Package fakellm is a scripted stand-in for the Anthropic and OpenAI APIs, for
// tests and the demo. It serves Messages (with batches), and streams of
// Responses and Chat Completions.
//
// It rejects what the real APIs reject, and records each such violation. In one
// way it is stricter: every Claude model ties its thinking to all that came
// before, as only the newer ones do, because on the others an edit still loses
// the cache. Usage is simulated, prompt caches and their expiry included, from
// estimated token counts.
package fakellm

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"bungyo/internal/llm"
)

// The made-up keys that the server takes.
const (
	AnthropicKey = "sk-ant-scripted-0123456789"
	OpenAIKey    = "sk-scripted-9876543210"
)

// A Server answers with a [Player]'s turns. Its fields are set before the first request.
type Server struct {
	// Lenient is for other people's clients. It takes any key, model and unknown
	// field, and answers despite violations, which are still recorded.
	Lenient bool
	// Now is the clock by which cache entries expire.
	Now func() time.Time
	// Window, if set, replaces every model's context window.
	Window int
	// Tokenizer, if set, counts the tokens of a text in place of the estimate.
	Tokenizer func(string) int

	player   Player
	mux      *http.ServeMux
	listener *http.Server
	url      string
	life     context.Context
	end      context.CancelFunc

	mu         sync.Mutex
	cache      cache
	batches    []*batch
	requests   []*Request
	violations []string
}

// New returns a server with no socket, which [Server.Endpoint] reaches in
// memory. It works inside a testing/synctest bubble.
func New(player Player) *Server {
	s := &Server{Now: time.Now, player: player, mux: http.NewServeMux(), url: "http://fakellm.invalid", cache: cache{}}
	s.life, s.end = context.WithCancel(context.Background())
	s.mux.Handle("POST /v1/messages", s.generate(readMessages, writeMessage))
	s.mux.Handle("POST /v1/responses", s.generate(readResponses, writeResponse))
	s.mux.Handle("POST /v1/chat/completions", s.generate(readChat, writeCompletion))
	s.mux.HandleFunc("POST /v1/messages/count_tokens", s.countTokens)
	s.mux.HandleFunc("POST /v1/messages/batches", s.createBatch)
	s.mux.HandleFunc("GET /v1/messages/batches", s.listBatches)
	s.mux.HandleFunc("GET /v1/messages/batches/{id}", s.serveBatch)
	s.mux.HandleFunc("GET /v1/messages/batches/{id}/results", s.serveBatch)
	s.mux.HandleFunc("POST /v1/messages/batches/{id}/cancel", s.serveBatch)
	s.mux.HandleFunc("GET /v1/models", listModels)
	s.mux.HandleFunc("GET /v1/models/{name...}", getModel)
	return s
}

// Start returns a server that listens on loopback.
func Start(player Player) (*Server, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the scripted model server: %w", err)
	}
	s := New(player)
	s.url = "http://" + l.Addr().String()
	s.listener = &http.Server{Handler: s}
	go func() { _ = s.listener.Serve(l) }() // it returns only when closed
	return s, nil
}

// Close stops the server and releases every request that is waiting.
func (s *Server) Close() {
	s.end()
	if s.listener != nil {
		s.listener.Close()
	}
}

// URL is the server's address, without /v1.
func (s *Server) URL() string { return s.url }

// Env returns the variables that point a process at a server from [Start].
func (s *Server) Env() []string {
	return []string{
		"ANTHROPIC_BASE_URL=" + s.url, "ANTHROPIC_API_KEY=" + AnthropicKey,
		"OPENAI_BASE_URL=" + s.url + "/v1", "OPENAI_API_KEY=" + OpenAIKey,
	}
}

// Endpoint reaches the server on a wire, under that vendor's name: in memory,
// unless the server listens.
func (s *Server) Endpoint(wire llm.Wire) llm.Endpoint {
	e := llm.Endpoint{Name: "openai", Wire: wire, BaseURL: s.url + "/v1", Key: OpenAIKey, KeyEnv: "OPENAI_API_KEY"}
	if wire == llm.Anthropic {
		e = llm.Endpoint{Name: "anthropic", Wire: wire, BaseURL: s.url, Key: AnthropicKey, KeyEnv: "ANTHROPIC_API_KEY"}
	}
	if s.listener == nil {
		e.Transport = Memory(s)
	}
	return e
}

// Requests returns a copy of every request for a reply, in order of arrival.
func (s *Server) Requests() []*Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	copies := make([]*Request, len(s.requests))
	for i, r := range s.requests {
		copies[i] = new(*r)
	}
	return copies
}

// Violations lists what the real APIs would have rejected as malformed, and the
// requests that the script had no turn for.
func (s *Server) Violations() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.violations)
}

func wireOf(req *http.Request) llm.Wire {
	switch {
	case strings.HasPrefix(req.URL.Path, "/v1/messages") || req.Header.Get("Anthropic-Version") != "":
		return llm.Anthropic
	case strings.HasPrefix(req.URL.Path, "/v1/chat/"):
		return llm.Chat
	}
	return llm.Responses
}

func keyOf(h http.Header) string {
	return cmp.Or(h.Get("X-Api-Key"), strings.TrimSpace(strings.TrimPrefix(h.Get("Authorization"), "Bearer")))
}

// ServeHTTP implements [http.Handler]. Like some real servers, it repeats a wrong key in its error.
func (s *Server) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	wire, key := wireOf(req), keyOf(req.Header)
	if key != "" && key != s.Endpoint(wire).Key && !s.Lenient {
		(&failure{status: http.StatusUnauthorized, message: "Incorrect API key provided: " + key}).write(w, wire)
		return
	}
	ctx, cancel := context.WithCancel(req.Context())
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()
	s.mux.ServeHTTP(w, req.WithContext(ctx))
}

// A reader fills in a request from its body, and notes what is wrong with it.
type reader func(r *Request, body node)

// receive returns a request as it arrived, still to be read.
func (s *Server) receive(req *http.Request) *Request {
	body, err := io.ReadAll(req.Body)
	if err != nil {
		panic(http.ErrAbortHandler) // the client died while sending, so there is no request
	}
	r := &Request{Wire: wireOf(req), Time: s.Now(), Body: body, Header: req.Header, server: s, done: req.Context().Done()}
	r.prompt = prompt{tools: map[string]tool{}, calls: map[string]string{}}
	r.rejectIf(!gjson.ValidBytes(body), "the body is not valid JSON")
	return r
}

func (s *Server) generate(read reader, write func(http.ResponseWriter, *answer)) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		r := s.receive(req)
		turn, failed := s.admit(r, read)
		if failed == nil {
			failed = r.play(turn)
		}
		if failed != nil {
			failed.write(w, r.Wire)
			return
		}
		write(w, s.compose(r, turn))
	}
}

// admit reads and records a request and, if it is sound, gets its turn.
func (s *Server) admit(r *Request, read reader) (Turn, *failure) {
	body := gjson.ParseBytes(r.Body)
	r.Model = body.Get("model").Str
	r.stream = body.Get("stream").Bool()
	r.rejectIf(r.Model == "", "model: field required")
	read(r, body)
	m, known := modelNamed(r.Model)
	r.rejectIf(known && r.Effort != "" && !isIn(r.Effort, m.efforts), "%s does not support the effort %q", r.Model, r.Effort)
	r.rejectIf(known && r.MaxOutput > m.maxOutput, "%s allows an output limit of at most %d", r.Model, m.maxOutput)
	s.mu.Lock()
	s.requests = append(s.requests, r)
	s.mu.Unlock()

	if isVendorModel(r.Model) && !s.Lenient {
		if keyOf(r.Header) == "" {
			return Turn{}, &failure{status: http.StatusUnauthorized, message: "No API key was provided."}
		}
		if !known || strings.HasPrefix(r.Model, "claude-") != (r.Wire == llm.Anthropic) {
			return Turn{}, unknownModel(r.Model)
		}
	}
	if failed := s.recordViolations(r, r.problems...); failed != nil && !s.Lenient {
		return Turn{}, failed
	}
	if window := cmp.Or(s.Window, m.window); window > 0 && r.size() > window {
		return Turn{}, tooLong(r.Wire, r.size(), window)
	}
	if message := r.imageRefusal(); message != "" {
		return Turn{}, &failure{status: http.StatusBadRequest, message: message}
	}
	if r.KeepAlive {
		return Turn{}, nil
	}
	turn := s.player(r)
	if turn.unscripted != "" {
		return turn, s.recordViolations(r, turn.unscripted)
	}
	return turn, nil
}

// recordViolations records problems, and returns the error for the first, if there is one.
func (s *Server) recordViolations(r *Request, problems ...string) *failure {
	if len(problems) == 0 {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range problems {
		s.violations = append(s.violations, cmp.Or(r.Model, string(r.Wire))+": "+p)
	}
	return &failure{status: http.StatusBadRequest, message: problems[0]}
}

// play waits as the turn says, and returns the failure that comes in place of an answer, if any.
func (r *Request) play(turn Turn) *failure {
	if turn.Before != nil {
		turn.Before(r)
	}
	if turn.Delay > 0 {
		r.wait(turn.Delay)
	}
	select {
	case <-r.done:
		return &failure{status: http.StatusServiceUnavailable}
	default:
		return turn.failure(r.Wire)
	}
}

func (s *Server) countTokens(w http.ResponseWriter, req *http.Request) {
	r := s.receive(req)
	(&messagesReader{Request: r}).readPrompt(gjson.ParseBytes(r.Body))
	writeJSON(w, http.StatusOK, object{"input_tokens": r.size()})
}
