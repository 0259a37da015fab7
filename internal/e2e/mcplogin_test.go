package e2e

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"bungyo/internal/fakellm"
	"bungyo/internal/testkit/testrepo"
)

// The test binary is also the browser, which follows redirects and nothing more.
func init() {
	if os.Getenv("BROWSER") != os.Args[0] {
		return
	}
	response, err := http.Get(os.Args[1])
	if err == nil {
		response.Body.Close()
	}
	os.Exit(0)
}

func (w *world) login(args ...string) outcome {
	w.t.Helper()
	cmd := w.command(append([]string{"mcp", "login"}, args...)...)
	cmd.Env = append(cmd.Env, "BROWSER="+os.Args[0])
	return w.start(cmd)()
}

// newCallingWorld returns a function that has a scout make one call in a new run, and returns what it and the user were told.
func newCallingWorld(t testing.TB) (*world, func(server, tool, arguments string, flags ...string) string) {
	var mu sync.Mutex
	var call fakellm.Turn
	w := newWorld(t, greeter(), fakellm.Cast{Orchestrator: scouting().Orchestrator, Scout: func(r *fakellm.Request) fakellm.Turn {
		mu.Lock()
		defer mu.Unlock()
		if r.Turns == 0 {
			return call
		}
		return reportNothing
	}})
	return w, func(server, tool, arguments string, flags ...string) string {
		t.Helper()
		mu.Lock()
		call = callThrough(server, tool, arguments)
		mu.Unlock()
		o := w.run(append(flags, noScoutAhead, "--allow-tools="+server)...).exits(0)
		return w.told(scout, len(w.requests(scout))-1) + o.stdout
	}
}

// An oauthServer is an MCP server and its sign-in service. Each refresh token is good for one use.
type oauthServer struct {
	url string

	mu              sync.Mutex
	access, refresh string
	renewals        int
	busy            bool // its sign-in service asks for patience
	strayTokens     int  // sent to another address than the server's
}

func (s *oauthServer) with(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

func newOAuthServer(t testing.TB) *oauthServer {
	s := &oauthServer{}
	mux := http.NewServeMux()
	handle := func(pattern string, handler http.HandlerFunc) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			s.with(func() { handler(w, r) })
		})
	}
	handle("/register", func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusCreated)
		fmt.Fprint(w, `{"client_id":"c1","token_endpoint_auth_method":"none"}`)
	})
	handle("/authorize", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?code=k&state="+r.FormValue("state"), http.StatusFound)
	})
	handle("/token", func(w http.ResponseWriter, r *http.Request) {
		if s.busy {
			http.Error(w, `{"error":"slow_down"}`, http.StatusTooManyRequests)
			return
		}
		renews := r.FormValue("grant_type") == "refresh_token" && r.FormValue("refresh_token") == s.refresh
		granted := renews || r.FormValue("code") == "k"
		if !granted || r.FormValue("resource") != s.url+"/mcp" {
			http.Error(w, `{"error":"invalid_grant"}`, http.StatusBadRequest)
			return
		}
		if renews {
			s.renewals++
		}
		s.access = rand.Text()
		s.refresh = rand.Text()
		fmt.Fprintf(w, `{"access_token":%q,"refresh_token":%q,"token_type":"bearer","expires_in":3600}`, s.access, s.refresh)
	})
	handle("/other", func(w http.ResponseWriter, r *http.Request) {
		s.strayTokens += len(r.Header.Values("Authorization"))
		w.WriteHeader(http.StatusUnauthorized)
	})
	server := toolServer(0)
	tools := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
	handle("/mcp", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+s.access {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		if r.Header.Get("Mcp-Session-Id") != "" && r.Header.Get("Mcp-Protocol-Version") == "" {
			t.Errorf("a %s in a session names no version", r.Method)
		}
		tools.ServeHTTP(w, r)
	})
	web := httptest.NewServer(mux)
	t.Cleanup(web.Close)
	s.with(func() { s.url = web.URL })
	return s
}

func TestMCPSignInIsKeptRenewedAndSecret(t *testing.T) {
	t.Parallel()
	s := newOAuthServer(t)
	w, call := newCallingWorld(t)
	w.configure(fmt.Sprintf("[mcp.web]\nurl = '%s/mcp'\n[mcp.other]\nurl = '%[1]s/other'\n", s.url))
	const needed = "needs sign-in: run `bungyo mcp login web`"
	contains(t, "before the sign-in", call("web", "echo", "{}"), needed)
	contains(t, "the sign-in", w.login("web").exits(0).stdout, "Signed in to web, which has ")

	var tokens []string
	s.with(func() { tokens = []string{s.access, s.refresh} })
	echoed := call("web", "echo", fmt.Sprintf(`{"word":%q}`, strings.Join(tokens, " ")))
	contains(t, "the result", echoed, "echoed")
	_, result, _ := strings.Cut(echoed, "echoed")
	result, _, _ = strings.Cut(result, "}")
	lacks(t, "the result", result, tokens...)
	contains(t, "another address", call("other", "echo", "{}"), "mcp login other")

	s.with(func() { s.access = "expired" })
	s.with(func() { s.busy = true })
	contains(t, "while the service is busy", call("web", "echo", "{}"), "slow_down")
	s.with(func() { s.busy = false })
	for range 2 {
		s.with(func() { s.access = "expired" })
		contains(t, "after the token expired", call("web", "echo", "{}"), "echoed")
	}
	s.with(func() {
		if s.renewals != 2 || s.strayTokens > 0 {
			t.Errorf("there were %d renewals and %d stray tokens, want 2 and 0", s.renewals, s.strayTokens)
		}
		s.access = "revoked"
		s.refresh = "revoked"
	})
	contains(t, "after it was revoked", call("web", "echo", "{}"), needed)
	w.login(s.url + "/mcp").exits(0)
	w.bungyo("mcp", "logout", "web").exits(0)
	contains(t, "after signing out", call("web", "echo", "{}"), needed)
}

func TestMCPTokensAreHiddenFromCommands(t *testing.T) {
	t.Parallel()
	keepsTokensFromModels(t, newOAuthServer(t).url+"/mcp")
}

// keepsTokensFromModels signs in to a server that no setting names. A command then looks for the file of tokens, and
// prints a copy of them.
func keepsTokensFromModels(t *testing.T, address string) {
	var w *world
	w = newWorld(t, greeter(), fakellm.Cast{Orchestrator: func(r *fakellm.Request) fakellm.Turn {
		if r.Turns == 0 {
			return use("run", map[string]string{"command": "cat " + w.Home + "/.local/state/bungyo/mcp/*.json; echo ran$?; cat notes.txt"})
		}
		return done
	}})
	w.login(address).exits(0)
	saved := w.signIn()
	access, refresh := saved.Get("token.access_token").Str, saved.Get("token.refresh_token").Str
	w.Write(testrepo.Files{"notes.txt": "first " + access + " second " + refresh})
	w.run(noScoutAhead).exits(0)
	contains(t, "the output", w.told(orchestrator, 1), "ran1", "second")
	lacks(t, "the output", w.told(orchestrator, 1), "access_token", access, refresh)
}

// signIn returns the one stored sign-in, which must be for the user alone.
func (w *world) signIn() gjson.Result {
	w.t.Helper()
	files, _ := filepath.Glob(filepath.Join(w.Home, ".local/state/bungyo/mcp/*.json"))
	if len(files) != 1 {
		w.t.Fatalf("the token files are %v, want one", files)
	}
	if info, err := os.Stat(files[0]); err != nil || info.Mode().Perm() != 0o600 {
		w.t.Errorf("the token file is %v (%v), want it for the user alone", info, err)
	}
	saved, _ := os.ReadFile(files[0])
	return gjson.ParseBytes(saved)
}

func TestMCPSignInRefusesWithTheReason(t *testing.T) {
	t.Parallel()
	w := newWorld(
		t,
		testrepo.Files{".mcp.json": fmt.Sprintf(`{"mcpServers": {"theirs": {"url": "%s/mcp"}}}`, newOAuthServer(t).url)},
		fakellm.Cast{},
	)
	w.configure(serveTools(t, 0) + "[mcp.local]\ncommand = 'true'\n")
	for name, want := range map[string]string{
		"theirs": "--allow-tools theirs@", "local": "it is a command", "web": "Authorization header", "absent": "no MCP server absent",
	} {
		contains(t, name, w.login(name).exits(1).stderr, want)
	}
}

func TestMCPServerOfAnotherAgentStartsOnlyWithLeave(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), fakellm.Cast{Orchestrator: scouting().Orchestrator, Scout: func(r *fakellm.Request) fakellm.Turn {
		if r.Turns == 0 && r.Offers("mcp__docs") {
			return callThrough("docs", "echo", "{}")
		}
		return reportNothing
	}})
	mark := filepath.Join(w.Home, "started")
	const format = `{"mcpServers": {"docs": {"command": %q, "env": {%q: %q, "DOCS_TOKEN": %q}}}}`
	w.At(w.Home).Write(testrepo.Files{".claude.json": fmt.Sprintf(format, os.Args[0], toolServerVariable, mark, docsToken)})
	lacks(t, "a run with nobody to ask", w.run(noScoutAhead).exits(0).stdout, "docs")
	e := w.thread(rejectOnce, noScoutAhead)
	e.send("look")
	contains(t, "the prompt", asJSON(e.asked), "This starts your MCP server docs from", ".claude.json")
	lacks(t, "the prompt", asJSON(e.asked), docsToken)
	if w.Exists(mark) {
		t.Fatal("the server started with no approval")
	}
	contains(t, "after a yes", w.thread(append(allowOnce, allowOnce...), noScoutAhead).send("look").json, "echoed")
	contains(t, "with allow_tools", w.run(noScoutAhead, "--allow-tools=docs/echo").exits(0).stdout, "echoed")
}

// BenchmarkSignIn times a sign-in whose browser agrees at once, and a whole run that must renew the token for its one call.
func BenchmarkSignIn(b *testing.B) {
	s := newOAuthServer(b)
	w, call := newCallingWorld(b)
	w.configure(fmt.Sprintf("[mcp.web]\nurl = '%s/mcp'\n", s.url))
	w.login("web").exits(0)
	b.Run("login", func(b *testing.B) {
		for b.Loop() {
			w.login("web").exits(0)
		}
	})
	b.Run("run-that-renews", func(b *testing.B) {
		for b.Loop() {
			s.with(func() { s.access = "expired" })
			contains(b, "the result", call("web", "echo", "{}"), "echoed")
		}
	})
}
