package mcpclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"bungyo/internal/base/envvar"
	"bungyo/internal/base/lazy"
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
	through := &tap{}
	switch {
	case s.unsetVariable != nil:
		return s.unsetVariable
	case s.Entry.URL == "":
		if through.transport, err = c.start(s); err != nil {
			return err
		}
	default:
		web := &mcp.StreamableClientTransport{Endpoint: s.expanded.URL, HTTPClient: s.httpClient(through), DisableStandaloneSSE: true}
		if !s.hasOwnToken() {
			web.OAuthHandler = s.tokens()
		}
		through.transport = web
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "bungyo", Version: "1"}, &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}})
	c.session, err = client.Connect(ctx, through, &mcp.ClientSessionOptions{ProtocolVersion: version})
	return err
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

func (s *Server) httpClient(through *tap) *http.Client {
	return &http.Client{Transport: headerAdder{s.expanded.Headers, &through.version}, CheckRedirect: stayAtOrigin}
}

// stayAtOrigin refuses a redirect that would take headers or tokens to somebody else.
func stayAtOrigin(next *http.Request, earlier []*http.Request) error {
	first := earlier[0].URL
	if next.URL.Scheme != first.Scheme || next.URL.Host != first.Host || len(earlier) > 3 {
		return errors.New("it redirects elsewhere; put its real address in its entry")
	}
	return nil
}

func (s *Server) hasOwnToken() bool {
	_, has := s.expanded.Headers["Authorization"]
	return has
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

var variable = lazy.Regexp(`\$\{(\w+)(:-([^}]*))?\}`)

// expand fills in an entry's ${NAME} and ${NAME:-default}. err names a variable that has neither a value nor a default.
func expand(entry config.MCPServer, env []string) (expanded config.MCPServer, err error) {
	fill := func(value string) string {
		return variable().ReplaceAllStringFunc(value, func(written string) string {
			parts := variable().FindStringSubmatch(written)
			found := envvar.Get(env, parts[1])
			if found == "" && parts[2] == "" {
				err = fmt.Errorf("its entry needs $%s, which is not set or is a provider's key", parts[1])
			}
			return cmp.Or(found, parts[3])
		})
	}
	expanded = config.MCPServer{Command: fill(entry.Command), URL: fill(entry.URL), Env: envvar.Map{}, Headers: map[string]string{}}
	for _, arg := range entry.Args {
		expanded.Args = append(expanded.Args, fill(arg))
	}
	for name, value := range entry.Env {
		expanded.Env[name] = fill(value)
	}
	for name, value := range entry.Headers {
		expanded.Headers[http.CanonicalHeaderKey(name)] = fill(value)
	}
	return expanded, err
}

// Settings returns the server's variables and headers as NAME=value, expanded, for finding the secrets among them.
func (s *Server) Settings() []string {
	settings := append(envvar.Map(s.expanded.Env).List(), "URL="+s.expanded.URL)
	for _, value := range (config.Provider{Headers: s.expanded.Headers}).SecretHeaders() {
		settings = append(settings, "TOKEN="+value)
	}
	s.tokens().load() // which makes its secrets known
	return settings
}
