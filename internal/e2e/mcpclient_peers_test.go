//go:build optin && linux

package e2e

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"bungyo/internal/base/text"
	"bungyo/internal/fakellm"
)

func TestPeersServerEverything(t *testing.T) {
	dir := installPackages(t, "@modelcontextprotocol/server-everything@2026.8.31")
	cast := greeting()
	cast.Implementer = fakellm.Script(
		together(
			fakellm.Use("mcp__everything__echo", `{"message":"hi"}`),
			fakellm.Use("mcp__everything__get-sum", `{"a":2,"b":40}`),
			fakellm.Use("mcp__everything__get-sum", `{"a":"two"}`),
			fakellm.Use("mcp__everything__get-tiny-image", "{}"),
			fakellm.Use("mcp__everything__get-env", "{}"),
		),
		replace("greeting.txt", "goodbye", "hello"), done,
	)
	w := newWorld(t, greeter(), cast)
	w.configure(
		fmt.Sprintf("[mcp.everything]\ncommand = %q\nargs = ['stdio']\n", filepath.Join(dir, "node_modules/.bin/mcp-server-everything")),
	)
	w.run("--allow-tools=everything").exits(0)
	told := w.told(implementer, 1)
	contains(t, "the results", told, "Echo: hi", "is 42", "Invalid arguments", `"HOME"`)
	lacks(t, "the results", told, "API_KEY", "failed:")
	contains(t, "the results", told, "An image is left out", "invalid checksum") // this server's PNG is damaged
}

func TestPeersMCPInPython(t *testing.T) {
	script, err := filepath.Abs("testdata/mcp-server.py")
	cache, cacheErr := os.UserCacheDir()
	if err := cmp.Or(err, cacheErr); err != nil {
		t.Fatal(err)
	}
	for version, pydantic := range map[string]string{"1.9.2": "pydantic<2.12", "2.4.1": "pydantic"} {
		t.Run(version, func(t *testing.T) {
			python := filepath.Join(cache, "bungyo-peers", "python-mcp-"+version, "bin/python")
			const install = `"$1" -c 'import mcp' || { python3 -m venv "${1%/bin/python}" && "$1" -m pip install "mcp==$2" "$3"; }`
			if out, err := exec.Command("sh", "-c", install, "sh", python, version, pydantic).CombinedOutput(); err != nil {
				t.Fatalf("installing: %v\n%s", err, out)
			}
			w, call := newCallingWorld(t)
			w.configure(fmt.Sprintf("[mcp.rows]\ncommand = %q\nargs = [%q]\n", python, script))
			contains(t, "the result", call("rows", "successor", `{"n":9007199254740992}`), "9007199254740993")
			contains(t, "the error", call("rows", "successor", `{"n":-1}`), "Error executing tool successor")
		})
	}
}

func unusedPort(t *testing.T) string {
	listener, err := net.Listen("tcp", "localhost:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
}

func TestPeersMCPSignIn(t *testing.T) {
	dir := installPackages(t, "@modelcontextprotocol/sdk@1.32.3")
	port, authPort := unusedPort(t), unusedPort(t)
	sdk := filepath.Join(dir, "node_modules/@modelcontextprotocol/sdk")
	server := exec.CommandContext(t.Context(), "node", "testdata/oauth-server.mjs", sdk, "--oauth", "--oauth-strict")
	server.Env = []string{"PATH=" + os.Getenv("PATH"), "MCP_PORT=" + port, "MCP_AUTH_PORT=" + authPort}
	log := &text.TailBuffer{Limit: 1 << 20}
	server.Stdout = log
	server.Stderr = log
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() })
	for deadline := time.Now().Add(2 * time.Minute); strings.Count(log.String(), "listening") < 2; time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("the server did not start:\n%s", log)
		}
	}
	w, call := newCallingWorld(t)
	settings := "[mcp.demo]\nurl = 'http://localhost:" + port + "/mcp'\n"
	w.configure(settings)
	contains(t, "before the sign-in", call("demo", "greet", `{"name":"you"}`), "needs sign-in: run `bungyo mcp login demo`")
	contains(t, "the sign-in", w.login("demo").exits(0).stdout, "Signed in")
	contains(t, "the call", call("demo", "greet", `{"name":"you"}`), "Hello, you!")
	if renewals := strings.Count(log.String(), "renewed"); renewals != 1 {
		t.Errorf("there were %d renewals, want 1", renewals)
	}
	keepsTokensFromModels(t, "http://localhost:"+port+"/mcp")

	var stray atomic.Bool
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		stray.CompareAndSwap(false, r.Header.Get("Authorization") != "")
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer other.Close()
	w.configure("[mcp.demo]\nurl = '" + other.URL + "/mcp'\n")
	contains(t, "another server of that name", call("demo", "greet", `{"name":"you"}`), "needs sign-in")
	if stray.Load() {
		t.Error("another server was sent the token")
	}
	w.configure(settings)

	saved := w.signIn()
	revocation := url.Values{"client_id": {saved.Get("client_id").Str}, "token": {saved.Get("token.refresh_token").Str}}
	response, err := http.PostForm("http://localhost:"+authPort+"/revoke", revocation)
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("revoking gave %v (%v)", response, err)
	}
	response.Body.Close()
	contains(t, "after it was revoked", call("demo", "greet", `{"name":"you"}`), "run `bungyo mcp login demo`")
	w.login("demo").exits(0)
	contains(t, "after a new sign-in", call("demo", "greet", `{"name":"you"}`), "Hello, you!")
}
