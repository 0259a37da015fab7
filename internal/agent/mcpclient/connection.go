package mcpclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"bungyo/internal/base/envvar"
	"bungyo/internal/base/lazy"
	"bungyo/internal/base/procgroup"
	"bungyo/internal/base/text"
	"bungyo/internal/config"
)

// grace is how long a server has to end by itself.
const grace = time.Second

// A connection lasts from one start of a server until it ends.
type connection struct {
	session *mcp.ClientSession
	stderr  text.TailBuffer
	// life ends when the server has gone. Ending it kills the server's processes.
	life context.Context
	kill context.CancelFunc
}

// lastWithInitialize is the newest version of the protocol that begins with "initialize".
const lastWithInitialize = "2025-11-25"

// open starts the server, or reaches it. The older greeting comes first: a server that does not know it says so,
// while some that predate "server/discover" crash or fall silent on that.
func (c *connection) open(ctx context.Context, s *Server) error {
	err := c.greet(ctx, s, lastWithInitialize)
	if _, refused := errors.AsType[*jsonrpc.Error](err); refused && !errors.Is(err, errSignIn) {
		err = c.greet(ctx, s, "")
	}
	if err != nil {
		return err
	}
	go func() {
		_ = c.session.Wait() // a call that it fails reports the error
		c.kill()
	}()
	return nil
}

// greet begins a session in one version of the protocol or, for "", in the newest.
func (c *connection) greet(ctx context.Context, s *Server, version string) (err error) {
	c.life, c.kill = context.WithCancel(context.Background()) // the process of an earlier greeting may have been killed
	defer context.AfterFunc(ctx, c.kill)()
	variables := s.variables()
	through := &tap{}
	if s.Entry.URL != "" {
		web := &mcp.StreamableClientTransport{
			Endpoint: variables.expand(s.Entry.URL), HTTPClient: httpClient(s.Entry, variables, through), DisableStandaloneSSE: true,
		}
		if !hasOwnToken(s.Entry) {
			web.OAuthHandler = s.tokens()
		}
		through.transport = web
	} else if cmd := c.command(s.Entry, variables, s.options.Dir); variables.err == nil {
		through.transport, err = c.start(cmd)
	}
	if err := cmp.Or(variables.err, err); err != nil {
		return err
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "bungyo", Version: "1"}, &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}})
	c.session, err = client.Connect(ctx, through, &mcp.ClientSessionOptions{ProtocolVersion: version})
	return err
}

func (c *connection) command(entry config.MCPServer, variables *expander, dir string) *exec.Cmd {
	env := slices.Clone(variables.env)
	for name, value := range entry.Env {
		env = append(env, name+"="+variables.expand(value))
	}
	program := variables.expand(entry.Command)
	if found, ok := envvar.LookPath(env, program); ok && !strings.Contains(program, "/") {
		program = found
	}
	cmd := procgroup.Command(c.life, syscall.SIGKILL, grace, program)
	for _, arg := range entry.Args {
		cmd.Args = append(cmd.Args, variables.expand(arg))
	}
	cmd.Dir = dir
	cmd.Env = env
	cmd.Stderr = &c.stderr
	return cmd
}

// close asks the server to end, and kills it if it does not.
func (c *connection) close() {
	closed := make(chan struct{})
	go func() {
		_ = c.session.Close() // the server is killed if this fails
		close(closed)
	}()
	defer time.AfterFunc(grace, c.kill).Stop()
	select {
	case <-closed:
	case <-time.After(2 * grace):
	}
}

func httpClient(entry config.MCPServer, variables *expander, through *tap) *http.Client {
	adder := headerAdder{headers: map[string]string{}, version: &through.version}
	for name, value := range entry.Headers {
		adder.headers[name] = variables.expand(value)
	}
	return &http.Client{Transport: adder, CheckRedirect: stayAtOrigin}
}

// stayAtOrigin refuses a redirect that would take headers or tokens to somebody else.
func stayAtOrigin(next *http.Request, earlier []*http.Request) error {
	first := earlier[0].URL
	if next.URL.Scheme != first.Scheme || next.URL.Host != first.Host || len(earlier) > 3 {
		return errors.New("it redirects elsewhere; put its real address in its entry")
	}
	return nil
}

func hasOwnToken(entry config.MCPServer) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(entry.Headers)), func(name string) bool {
		return strings.EqualFold(name, "Authorization")
	})
}

// A headerAdder sends an entry's headers, and the agreed version of the protocol, with every request.
type headerAdder struct {
	headers map[string]string
	version *atomic.Pointer[string]
}

func (h headerAdder) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	if version := h.version.Load(); version != nil {
		r.Header.Set("Mcp-Protocol-Version", *version)
	}
	for name, value := range h.headers {
		r.Header.Set(name, value)
	}
	return http.DefaultTransport.RoundTrip(r)
}

// An expander fills in ${NAME} and ${NAME:-default}. err names a variable that has neither a value nor a default.
type expander struct {
	env []string
	err error
}

// variables returns the server's environment. Entries that are shared with Claude Code name the checkout by its variable.
func (s *Server) variables() *expander {
	dir := s.options.Dir
	return &expander{env: slices.Concat(s.options.Env, []string{"PWD=" + dir, "CLAUDE_PROJECT_DIR=" + dir})}
}

var variable = lazy.Regexp(`\$\{(\w+)(:-([^}]*))?\}`)

func (e *expander) expand(value string) string {
	return variable().ReplaceAllStringFunc(value, func(written string) string {
		parts := variable().FindStringSubmatch(written)
		found := envvar.Get(e.env, parts[1])
		if found == "" && parts[2] == "" {
			e.err = fmt.Errorf("its entry needs $%s, which is not set or is a provider's key", parts[1])
		}
		return cmp.Or(found, parts[3])
	})
}

// Settings returns the server's variables and headers as NAME=value, expanded, for finding the secrets among them.
func (s *Server) Settings() []string {
	entry := s.Entry
	variables := s.variables()
	settings := []string{"URL=" + variables.expand(entry.URL)}
	for name, value := range entry.Env {
		settings = append(settings, name+"="+variables.expand(value))
	}
	for _, value := range (config.Provider{Headers: entry.Headers}).SecretHeaders() {
		settings = append(settings, "TOKEN="+variables.expand(value))
	}
	s.tokens().load() // which makes its secrets known
	return settings
}
