// Package mcpclient gives roles the tools of the user's MCP servers.
//
// A conversation's tools are fixed at its first request, which must not wait for a server. So a server's tools are
// offered from the list that it gave when it last ran, beside one tool that lists them afresh and calls any of them.
// A server that fails costs one result, and is started again for the next call.
package mcpclient

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"bungyo/internal/access"
	"bungyo/internal/agent"
	"bungyo/internal/base/disk"
	"bungyo/internal/base/text"
	"bungyo/internal/config"
	"bungyo/internal/event"
)

const (
	startTimeout   = 30 * time.Second
	maxListed      = 1000 // tools
	maxDescription = 1000 // bytes; some providers take no more
	stderrBytes    = 8 << 10
)

// Options are what the servers of a session share.
type Options struct {
	// Dir is where commands start, and Env their environment, without the providers' keys.
	Dir string
	Env []string
	// CacheDir keeps the servers' lists of tools, and TokenDir the user's sign-ins.
	CacheDir, TokenDir string
	// Timeout bounds a call.
	Timeout time.Duration
	Gate    *access.Gate
	Redact  func(string) string
	// AddSecrets makes tokens known to Redact.
	AddSecrets func(...string)
	// Warn tells the user that a server failed.
	Warn func(message string)
}

// A Server is one MCP server, which is not started until it is needed. It is safe for concurrent use.
type Server struct {
	Entry   config.MCPServer
	options Options
	started atomic.Bool // a start has been tried, even if it failed

	expanded      config.MCPServer // the entry with its variables filled in
	unsetVariable error            // keeps the server from starting

	mu   sync.Mutex // held while it starts
	live *connection
	list []listedTool
}

// A listedTool is what is kept of a server's description of a tool.
type listedTool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"inputSchema"`
	// ReadOnly is the server's own word that the tool changes nothing.
	ReadOnly bool `json:"readOnly,omitempty"`
}

// New returns a server that is not running.
func New(entry config.MCPServer, options Options) *Server {
	// Entries that are shared with Claude Code name the checkout by its variable.
	options.Env = slices.Concat(options.Env, []string{"PWD=" + options.Dir, "CLAUDE_PROJECT_DIR=" + options.Dir})
	expanded, _ := expand(entry, options.Env) // only a variable that its transport uses must be set
	used := config.MCPServer{Command: entry.Command, Args: entry.Args, Env: entry.Env}
	if entry.URL != "" {
		used = config.MCPServer{URL: entry.URL, Headers: entry.Headers}
	}
	_, err := expand(used, options.Env)
	return &Server{Entry: entry, options: options, expanded: expanded, unsetVariable: err}
}

// Close stops the server, if it is running.
func (s *Server) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.live != nil {
		s.live.close()
	}
}

// Learn starts a server whose tools have never been listed. It tries only once, and the user is told if that fails.
func (s *Server) Learn(ctx context.Context) {
	if _, known := s.cached(); !known && !s.started.Load() && s.MayStart() {
		_, _, _ = s.connect(ctx)
	}
}

// MayStart reports whether the server can start with no question. A repository's needs its grant. One from another
// agent's settings needs that, or the user's leave to call any of its tools.
func (s *Server) MayStart() bool {
	if s.Entry.ProjectFile == "" && s.Entry.PersonalFile == "" {
		return true
	}
	grant := s.Entry.Grant().Entry
	return slices.ContainsFunc(s.options.Gate.Allowed(event.AccessTool), func(allowed string) bool {
		server, _, _ := strings.Cut(allowed, "/")
		namesPersonal := s.Entry.PersonalFile != "" && server == s.Entry.Name
		return allowed == grant || namesPersonal
	})
}

func (s *Server) cacheFile() string {
	sum := sha256.Sum256([]byte(s.options.Dir + s.Entry.String()))
	return filepath.Join(s.options.CacheDir, fmt.Sprintf("%.16x.json", sum))
}

// cached returns the tools that the server had when it last ran.
func (s *Server) cached() (list []listedTool, known bool) {
	data, err := os.ReadFile(s.cacheFile())
	if err != nil || json.Unmarshal(data, &list) != nil {
		return nil, false
	}
	return list, true
}

// connect returns the running server and its tools.
func (s *Server) connect(ctx context.Context) (*connection, []listedTool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.live != nil && s.live.life.Err() == nil {
		return s.live, s.list, nil
	}
	s.started.Store(true)
	limit := min(startTimeout, s.options.Timeout)
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	c := &connection{stderr: text.TailBuffer{Limit: stderrBytes}}
	err := c.open(ctx, s)
	if err == nil {
		s.list, err = s.listTools(ctx, c)
	}
	if err != nil {
		return nil, nil, s.fail(ctx, c, limit, err)
	}
	s.live = c
	data, _ := json.Marshal(s.list)       // the schemas are valid JSON
	_ = disk.Replace(s.cacheFile(), data) // without it, models have the server's own tool
	return c, s.list, nil
}

func (s *Server) listTools(ctx context.Context, c *connection) (list []listedTool, err error) {
	for tool, err := range c.session.Tools(ctx, nil) {
		if err != nil {
			return nil, err
		}
		if len(list) == maxListed {
			return nil, fmt.Errorf("it has over %d tools", maxListed)
		}
		decoded, _ := json.Marshal(tool.InputSchema) // it came from JSON
		schema := json.RawMessage(s.options.Redact(string(decoded)))
		if !json.Valid(schema) {
			schema = nil
		}
		list = append(list, listedTool{
			Name:        tool.Name,
			Description: text.Head(s.options.Redact(tool.Description), maxDescription),
			Schema:      schema,
			ReadOnly:    tool.Annotations != nil && tool.Annotations.ReadOnlyHint,
		})
	}
	return list, nil
}

// fail kills a server that is of no more use, tells the user, and returns what tells the model.
func (s *Server) fail(ctx context.Context, c *connection, limit time.Duration, cause error) error {
	c.kill()
	if c.session != nil {
		go c.close()
	}
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		return ctx.Err()
	case ctx.Err() != nil:
		cause = fmt.Errorf("no answer in time (at most %s)", limit)
	}
	message := fmt.Sprintf("the MCP server %s failed: %s", s.Entry.Name, text.Line(s.options.Redact(cause.Error()), 300))
	login := "run `bungyo mcp login " + s.options.Redact(s.Entry.LoginName()) + "`"
	if errors.Is(cause, errSignIn) {
		message = fmt.Sprintf("the MCP server %s needs sign-in: %s", s.Entry.Name, login)
	} else if s.tokens().load().Token != nil { // not every server answers a revoked token with 401
		message += "; if your sign-in has ended, " + login
	}
	if stderr := strings.TrimSpace(s.options.Redact(c.stderr.String())); stderr != "" {
		message += "; it last wrote: " + text.Line(text.Tail(stderr, 400), 400)
	}
	s.options.Warn(message)
	return agent.Mistake(message + ". Another call starts it again; if that fails too, do without it.")
}

// request sends one call to the running server.
func (s *Server) request(ctx context.Context, c *connection, tool string, arguments json.RawMessage) (reply, error) {
	ctx, cancel := context.WithTimeout(ctx, s.options.Timeout)
	defer cancel()
	defer context.AfterFunc(ctx, c.kill)() // a write to a server that has stopped reading ignores ctx
	result, err := c.session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: arguments})
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && refusal.Code == jsonrpc.CodeInvalidParams {
		return reply{text: refusalText(refusal), failed: true}, nil // over HTTP it can come with a status of failure, which bypasses the tap
	}
	if errors.Is(err, errSignIn) { // the call was not made
		return reply{text: s.fail(ctx, c, s.options.Timeout, err).Error(), failed: true}, nil
	}
	if err != nil {
		return reply{}, s.fail(ctx, c, s.options.Timeout, err)
	}
	tapped := result.Content[0].(*mcp.TextContent).Text
	if result.IsError {
		return reply{text: tapped, failed: true}, nil
	}
	return readResult(gjson.Parse(tapped)), nil
}
