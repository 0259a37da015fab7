package mcpclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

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

// open starts the server, or reaches it.
func (c *connection) open(ctx context.Context, entry config.MCPServer, options Options) error {
	c.life, c.kill = context.WithCancel(context.Background())
	defer context.AfterFunc(ctx, c.kill)()
	variables := &expander{env: options.Env}
	var transport mcp.Transport
	if entry.URL != "" {
		transport = httpTransport(entry, variables)
	} else {
		transport = &mcp.CommandTransport{Command: c.command(entry, variables, options.Dir), TerminateDuration: 2 * grace}
	}
	if variables.missing != "" {
		return fmt.Errorf("its entry needs $%s, which is not set or is a provider's key", variables.missing)
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "bungyo", Version: "1"}, &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}})
	session, err := client.Connect(ctx, transport, nil)
	if err != nil {
		return err
	}
	c.session = session
	go func() {
		_ = session.Wait() // a call that it fails reports the error
		c.kill()
	}()
	return nil
}

func (c *connection) command(entry config.MCPServer, variables *expander, dir string) *exec.Cmd {
	env := append(slices.Clone(variables.env), "PWD="+dir)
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

func httpTransport(entry config.MCPServer, variables *expander) mcp.Transport {
	header := headerAdder{}
	for name, value := range entry.Headers {
		header[name] = variables.expand(value)
	}
	client := &http.Client{Transport: header, CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
		first := earlier[0].URL
		if next.URL.Scheme != first.Scheme || next.URL.Host != first.Host || len(earlier) > 3 { // it would get the headers
			return errors.New("it redirects elsewhere; put its real address in its entry")
		}
		return nil
	}}
	return &mcp.StreamableClientTransport{Endpoint: variables.expand(entry.URL), HTTPClient: client, DisableStandaloneSSE: true}
}

// A headerAdder sends its headers with every request.
type headerAdder map[string]string

func (h headerAdder) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	for name, value := range h {
		r.Header.Set(name, value)
	}
	return http.DefaultTransport.RoundTrip(r)
}

// An expander fills in ${NAME} and ${NAME:-default}, and notes a variable that has neither a value nor a default.
type expander struct {
	env     []string
	missing string
}

var variable = lazy.Regexp(`\$\{(\w+)(:-([^}]*))?\}`)

func (e *expander) expand(value string) string {
	return variable().ReplaceAllStringFunc(value, func(written string) string {
		parts := variable().FindStringSubmatch(written)
		found := envvar.Get(e.env, parts[1])
		if found == "" && parts[2] == "" {
			e.missing = parts[1]
		}
		return cmp.Or(found, parts[3])
	})
}

// Settings returns the server's variables and headers as NAME=value, expanded, for finding the secrets among them.
func (s *Server) Settings() []string {
	entry := s.Entry
	variables := &expander{env: s.options.Env}
	settings := []string{"URL=" + variables.expand(entry.URL)}
	for name, value := range entry.Env {
		settings = append(settings, name+"="+variables.expand(value))
	}
	for _, value := range (config.Provider{Headers: entry.Headers}).SecretHeaders() {
		settings = append(settings, "TOKEN="+variables.expand(value))
	}
	return settings
}
