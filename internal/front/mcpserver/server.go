// Package mcpserver lets another agent, the client, be the orchestrator: it serves
// the orchestrator's tools over MCP.
//
// Every call is a job on record. A job outlives its call, its result can be
// collected by a later call or a later server, and a delegation goes no further
// until its last result has been collected. The gate, the checks and the budget
// are the session's.
package mcpserver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"bungyo/internal/base/lazy"
	"bungyo/internal/base/text"
	"bungyo/internal/config"
	"bungyo/internal/event"
	"bungyo/internal/front/report"
	"bungyo/internal/session"
)

// Options say what to serve.
type Options struct {
	Dir     string
	Env     []string
	Version string
	// Config loads the settings. It is called when a tool first needs them and
	// again after a pause or a failure, so that they can be fixed without a restart.
	Config func() (*config.Config, error)
	// Wait is how long a call may take before it returns its job's id, and
	// ResultBytes the most that it may return. Zero suits the client.
	Wait        time.Duration
	ResultBytes int
}

type server struct {
	options Options
	// life ends every job.
	life   context.Context
	client *client
	feed   feed
	jobs   sync.WaitGroup

	loading sync.Mutex
	budget  *session.SharedBudget // one for the server's life, however often its sessions are opened

	mu sync.Mutex
	// sessions are the sessions that the client has named. The first takes its new work.
	sessions []*servedSession
}

// Serve answers one client until it hangs up or ctx ends. Jobs under way are then stopped, with their work kept.
func Serve(ctx context.Context, transport mcp.Transport, options Options) error {
	life, end := context.WithCancel(ctx)
	s := &server{options: options, life: life, client: &client{Transport: transport, wait: options.Wait, resultBytes: options.ResultBytes}}
	s.sessions = []*servedSession{s.newSession()}
	protocol := mcp.NewServer(&mcp.Implementation{Name: "bungyo", Version: options.Version}, &mcp.ServerOptions{
		Instructions: session.ClientInstructions() + servedInstructions, Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
	})
	for _, tool := range clientTools() {
		protocol.AddTool(define(tool), s.handle)
	}
	err := protocol.Run(ctx, s.client)
	end()
	s.jobs.Wait()
	for _, named := range s.sessions {
		named.mu.Lock()
		err = errors.Join(err, named.end())
		named.mu.Unlock()
	}
	return err
}

func (s *server) handle(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	result, err := s.answer(ctx, req)
	if err != nil {
		result = reply(err.Error(), true)
	}
	return result, nil
}

type arguments struct {
	ID      string `json:"id"`
	Resume  bool   `json:"resume"`
	Outside bool   `json:"host"`
}

func parseArguments(input string) (args arguments, err error) {
	if json.Unmarshal([]byte(cmp.Or(strings.TrimSpace(input), "{}")), &args) != nil {
		return args, errors.New(`the arguments must be a JSON object, in which "id" is a string and "resume" and "host" are true or false`)
	}
	return args, nil
}

func (s *server) answer(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	c := call{client: s.client, req: req, began: time.Now(), events: make(chan event.Event, 32)}
	tool, input := req.Params.Name, string(req.Params.Arguments)
	args, err := parseArguments(input)
	if err != nil {
		return nil, err
	}
	waited, question, answers := strings.Cut(req.Params.RequestState, " ")
	if answers { // the call goes on waiting for the job that asked
		tool, args = waitName, arguments{ID: waited}
	}
	named, id, err := s.locate(tool, args.ID)
	if err == nil {
		err = named.enter(req)
	}
	if err != nil {
		return nil, err
	}
	defer named.leave()
	c.session = named
	s.prefer(named)
	s.feed.watchers.Store(c.events, true)
	defer s.feed.watchers.Delete(c.events)
	var j *job
	if tool == waitName {
		named.questions.take(req, question)
		named.questions.send() // the client may have lost it
		j, err = named.find(id, args.Resume)
	} else {
		j, err = named.submit(tool, withID(input, id), id)
	}
	switch {
	case errors.Is(err, errUnread):
		return c.collect(j, "Not done, because you had not read this. Call again when you have.\n"), nil
	case err != nil:
		return nil, err
	}
	return c.await(ctx, j), nil
}

// withID returns a call's input with the id that its own session knows, and its keys in order.
func withID(input, id string) string {
	var args map[string]json.RawMessage
	if json.Unmarshal([]byte(input), &args) != nil || args == nil {
		return "{}"
	}
	if id != "" {
		args["id"], _ = json.Marshal(id) // a string always encodes
	}
	data, _ := json.Marshal(args) // it has just been decoded
	return string(data)
}

var idForm = lazy.Regexp(`^(?:([0-9a-f]{4,})/)?([dj]\d+)$`)

// locate returns the session that an id names, and the rest of the id. Ids are
// handed out as SESSION/ID, so that they hold after a restart.
func (s *server) locate(tool, given string) (*servedSession, string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if given = strings.ToLower(strings.TrimSpace(given)); given == "" {
		return s.sessions[0], "", nil
	}
	parts := idForm().FindStringSubmatch(given)
	if parts == nil {
		return nil, "", fmt.Errorf("%q is not an id; give one that a result began with, such as 3f9c01ab/d1", text.Line(given, 40))
	}
	name, id := parts[1], parts[2]
	if name == "" && id[0] == 'd' && !s.sessions[0].delegated.Load() {
		options, err := s.sessionOptions()
		if err == nil {
			name, err = session.LastServed(s.life, options, id)
		}
		if err != nil {
			return nil, "", err
		}
		if name != "" && tool != waitName { // it may be another conversation's, whose diff this one has not seen
			return nil, "", fmt.Errorf("this server has started no %s; if you mean that of an earlier one, its id is %s", id, fullID(name, id))
		}
	}
	i := slices.IndexFunc(s.sessions, func(named *servedSession) bool { return strings.HasPrefix(named.name(), name) })
	if i < 0 {
		i = len(s.sessions)
		s.sessions = append(s.sessions, s.newSession())
		s.sessions[i].session.Store(&name)
	}
	return s.sessions[i], id, nil
}

// prefer has new work go to a session that the client has come back to, unless that
// would give a short id such as d1 a second meaning.
func (s *server) prefer(named *servedSession) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.Index(s.sessions, named); !s.sessions[0].delegated.Load() {
		s.sessions[0], s.sessions[i] = named, s.sessions[0]
	}
}

func fullID(session, id string) string { return report.ShortID(session) + "/" + id }

// sessionOptions returns the options of a new session, under the settings as they are now.
func (s *server) sessionOptions() (session.Options, error) {
	s.loading.Lock()
	defer s.loading.Unlock()
	cfg, err := s.options.Config()
	if err != nil {
		return session.Options{}, err
	}
	if s.budget == nil {
		s.feed.warn(cfg.Warnings...)
	}
	s.budget = session.ShareBudget(s.budget, cfg)
	return session.Options{Dir: s.options.Dir, Config: cfg, Env: s.options.Env, Sink: s.feed.take, Parent: s.budget}, nil
}
