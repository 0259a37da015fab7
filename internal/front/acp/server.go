// Package acp serves editors over the Agent Client Protocol. Each thread of the editor's is one session.
package acp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/sjson"

	"bungyo/internal/base/text"
	"bungyo/internal/config"
	"bungyo/internal/event"
	"bungyo/internal/session"
)

// Options say what to serve.
type Options struct {
	Env     []string
	Version string
	// Locate returns the top of the checkout around a directory, or "" if there is none, and the settings there.
	Locate func(dir string) (root string, cfg *config.Config, err error)
}

type server struct {
	options Options

	mu       sync.Mutex
	editor   *sdk.AgentSideConnection
	threads  map[sdk.SessionId]*thread
	hasForms bool // the editor can ask its user for text
}

// Serve answers one editor until it hangs up or ctx ends. Runs under way are then stopped, with their work kept.
func Serve(ctx context.Context, in io.Reader, out io.Writer, options Options) (err error) {
	s := &server{options: options, threads: map[sdk.SessionId]*thread{}}
	s.mu.Lock() // requests arrive before the connection is returned
	s.editor = sdk.NewAgentSideConnection(s, out, in)
	s.mu.Unlock()
	select {
	case <-ctx.Done():
	case <-s.editor.Done():
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.threads {
		err = errors.Join(err, t.close())
	}
	return err
}

// forEditor puts an error's words in the field that editors show.
func forEditor(err error) error {
	const authRequired, notFound, internalError = -32000, -32002, -32603
	code := internalError
	switch {
	case err == nil:
		return nil
	case errors.Is(err, config.ErrNoKey):
		code = authRequired
	case errors.Is(err, session.ErrNotFound):
		code = notFound
	}
	return sdk.NewRequestError(code, text.Printable(err.Error()), nil)
}

// setUpMethod is run by an editor that has a terminal for it. Any other shows its description.
func setUpMethod(editor sdk.ClientCapabilities) sdk.AuthMethod {
	const id, name = "setup", "Enter your API keys"
	description := new("Run `bungyo acp --setup` in a terminal. It keeps the keys in your settings.")
	program, _ := os.Executable() // without it, the user still has the description
	command, _ := sjson.SetBytes([]byte(`{"label":"`+name+`","args":["acp","--setup"]}`), "command", program)
	meta := sdk.Meta{"terminal-auth": command} // what editors run that predate the terminal method
	if editor.Auth.Terminal || editor.Meta["terminal-auth"] != nil {
		method := sdk.AuthMethodTerminalInline{Id: id, Name: name, Description: description, Args: []string{"--setup"}, Meta: meta}
		return sdk.AuthMethod{Terminal: &method}
	}
	return sdk.AuthMethod{Agent: &sdk.AuthMethodAgent{Id: id, Name: name, Description: description}}
}

// Authenticate succeeds once the keys are there.
func (s *server) Authenticate(context.Context, sdk.AuthenticateRequest) (none sdk.AuthenticateResponse, _ error) {
	_, cfg, err := s.options.Locate("/")
	if err == nil {
		err = cfg.RequireKeys(cfg.Orchestrator, cfg.Implementer, cfg.Scout)
	}
	return none, forEditor(err)
}

func (s *server) Initialize(_ context.Context, req sdk.InitializeRequest) (sdk.InitializeResponse, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hasForms = req.ClientCapabilities.Elicitation != nil && req.ClientCapabilities.Elicitation.Form != nil
	return sdk.InitializeResponse{
		ProtocolVersion: sdk.ProtocolVersionNumber,
		AgentInfo:       &sdk.Implementation{Name: "bungyo", Version: s.options.Version},
		AuthMethods:     []sdk.AuthMethod{setUpMethod(req.ClientCapabilities)},
		AgentCapabilities: sdk.AgentCapabilities{
			LoadSession:         true,
			McpCapabilities:     sdk.McpCapabilities{Http: true},
			PromptCapabilities:  sdk.PromptCapabilities{EmbeddedContext: true, Image: true},
			SessionCapabilities: sdk.SessionCapabilities{List: &sdk.SessionListCapabilities{}, Close: &sdk.SessionCloseCapabilities{}},
		},
	}, nil
}

func (s *server) NewSession(ctx context.Context, req sdk.NewSessionRequest) (sdk.NewSessionResponse, error) {
	id := session.NewID()
	opened, err := s.open(ctx, session.Options{Dir: req.Cwd, ID: id}, req.McpServers)
	return sdk.NewSessionResponse{SessionId: sdk.SessionId(id), Modes: opened.Modes, ConfigOptions: opened.ConfigOptions}, forEditor(err)
}

func (s *server) LoadSession(ctx context.Context, req sdk.LoadSessionRequest) (sdk.LoadSessionResponse, error) {
	if _, err := s.CloseSession(ctx, sdk.CloseSessionRequest{SessionId: req.SessionId}); err != nil {
		return sdk.LoadSessionResponse{}, err
	}
	opened, err := s.open(ctx, session.Options{Dir: req.Cwd, Resume: string(req.SessionId)}, req.McpServers)
	return opened, forEditor(err)
}

func (s *server) open(ctx context.Context, options session.Options, servers []sdk.McpServer) (none sdk.LoadSessionResponse, _ error) {
	root, cfg, err := s.options.Locate(options.Dir)
	if err != nil {
		return none, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	t := &thread{
		editor: s.editor, hasForms: s.hasForms, id: sdk.SessionId(cmp.Or(options.ID, options.Resume)),
		running: map[sdk.ToolCallId]bool{}, reads: map[event.Origin]readList{},
	}
	options.Config = cfg
	options.Env = s.options.Env
	options.MCPServers, t.warnings = mcpServers(servers)
	t.warnings = append(t.warnings, cfg.Warnings...)
	switch err := t.open(ctx, options); {
	case root == "" && session.GitFoundNoRepository(err):
		return none, fmt.Errorf("%s: %w", options.Dir, session.ErrNoRepository)
	case err != nil:
		return none, err
	}
	s.threads[t.id] = t
	// An editor drops updates for a session that it does not know yet. ctx ends once the response is sent.
	context.AfterFunc(ctx, t.offerCommands)
	return sdk.LoadSessionResponse{Modes: t.modes(), ConfigOptions: t.options()}, nil
}

func (s *server) thread(id sdk.SessionId) (*thread, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t := s.threads[id]; t != nil {
		return t, nil
	}
	return nil, forEditor(fmt.Errorf("%w: %s is not open; load it, or begin a new one", session.ErrNotFound, id))
}

func (s *server) Prompt(ctx context.Context, req sdk.PromptRequest) (sdk.PromptResponse, error) {
	t, err := s.thread(req.SessionId)
	if err != nil {
		return sdk.PromptResponse{}, err
	}
	return sdk.PromptResponse{StopReason: t.prompt(ctx, req.Prompt)}, nil
}

// Cancel has nothing to do, because the SDK ends the prompt's context.
func (s *server) Cancel(context.Context, sdk.CancelNotification) error { return nil }

func (s *server) CloseSession(_ context.Context, req sdk.CloseSessionRequest) (sdk.CloseSessionResponse, error) {
	s.mu.Lock()
	t := s.threads[req.SessionId]
	delete(s.threads, req.SessionId)
	s.mu.Unlock()
	if t == nil {
		return sdk.CloseSessionResponse{}, nil
	}
	return sdk.CloseSessionResponse{}, forEditor(t.close())
}

// ListSessions lists the latest sessions of a directory's repository or, with no directory, of all.
func (s *server) ListSessions(_ context.Context, req sdk.ListSessionsRequest) (list sdk.ListSessionsResponse, _ error) {
	const most = 200
	dir := "/"
	if req.Cwd != nil {
		dir = *req.Cwd
	}
	root, cfg, err := s.options.Locate(dir)
	noRepository := root == "" && req.Cwd != nil
	if err != nil || noRepository {
		return list, forEditor(err)
	}
	archive, err := session.OpenArchive(cfg, root)
	if err != nil {
		return list, forEditor(err)
	}
	defer archive.Close()
	found, err := archive.List(root, most)
	for _, info := range found {
		if req.Cwd == nil {
			dir = info.Repo
		}
		if !info.Served {
			id, updated := sdk.SessionId(info.ID), info.Updated.Format(time.RFC3339)
			list.Sessions = append(list.Sessions, sdk.SessionInfo{SessionId: id, Cwd: dir, Title: &info.Title, UpdatedAt: &updated})
		}
	}
	return list, forEditor(err)
}

// The SDK requires the methods below. Initialize offers none of them.

func (s *server) Logout(context.Context, sdk.LogoutRequest) (none sdk.LogoutResponse, _ error) {
	return none, sdk.NewMethodNotFound(sdk.AgentMethodLogout)
}

func (s *server) DeleteSession(context.Context, sdk.DeleteSessionRequest) (none sdk.DeleteSessionResponse, _ error) {
	return none, sdk.NewMethodNotFound(sdk.AgentMethodSessionDelete)
}

func (s *server) ResumeSession(context.Context, sdk.ResumeSessionRequest) (none sdk.ResumeSessionResponse, _ error) {
	return none, sdk.NewMethodNotFound(sdk.AgentMethodSessionResume)
}
