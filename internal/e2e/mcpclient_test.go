package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"bungyo/internal/event"
	"bungyo/internal/fakellm"
	"bungyo/internal/llm"
	"bungyo/internal/testkit/testrepo"
)

// toolServer has a tool for each way in which a server can behave, and more that only echo.
func toolServer(more int) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "tools"}, nil)
	add := func(name, schema string, answer func(arguments string) string) {
		tool := &mcp.Tool{Name: name, Description: "Does " + name + strings.Repeat(", and more", 20), InputSchema: json.RawMessage(schema)}
		server.AddTool(tool, func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: answer(string(r.Params.Arguments))}}}, nil
		})
	}
	const plain = `{"type":"object","properties":{"word":{"type":"string"}}}`
	echo := func(arguments string) string { return "echoed " + arguments }
	add("echo", plain, echo)
	add("either", `{"type":"object","anyOf":[{"required":["a"]}]}`, echo)
	add("list", `{"type":"object","properties":{"all":{"type":"array"}}}`, echo)
	add(strings.Repeat("long", 20), plain, echo)
	add("flood", plain, func(string) string { return strings.Repeat("a line of text\n", 100_000) })
	add("keys", `{"type":"object"}`, func(string) string {
		return fmt.Sprintf("keys=%s. token=%s.", os.Getenv("ANTHROPIC_API_KEY")+os.Getenv("OPENAI_API_KEY"), os.Getenv("DOCS_TOKEN"))
	})
	add("hang", plain, func(string) string { time.Sleep(time.Hour); return "" })
	add("die", plain, func(string) string { panic("out of order") })
	draw := &mcp.Tool{Name: "draw", InputSchema: json.RawMessage(plain)}
	server.AddTool(draw, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		sound, broken := &mcp.ImageContent{Data: []byte(pngOfWidth(9))}, &mcp.ImageContent{Data: []byte("broken")}
		return &mcp.CallToolResult{Content: []mcp.Content{sound, broken}}, nil
	})
	for i := range more {
		add(fmt.Sprint("echo", i), plain, echo)
	}
	return server
}

// The test binary is also the stdio server. It notes each start in the file that this variable names.
const toolServerVariable = "E2E_TOOL_SERVER"

func init() {
	starts := os.Getenv(toolServerVariable)
	if starts == "" {
		return
	}
	if err := os.WriteFile(starts, nil, 0o644); err != nil {
		panic(err)
	}
	_ = toolServer(0).Run(context.Background(), &mcp.StdioTransport{}) // it ends with its input
	os.Exit(0)
}

func (w *world) configure(settings string) {
	w.At(w.Home).Write(testrepo.Files{".config/bungyo/config.toml": settings})
}

const docsToken = "made-up-5c1e9a7f3b2d8046"

// withDocsServer sets up the stdio server, and returns whether it has been started.
func (w *world) withDocsServer() (started func() bool) {
	mark := filepath.Join(w.Home, "started")
	w.Env = append(w.Env, "PLAIN="+docsToken)
	w.configure(fmt.Sprintf("[mcp.docs]\ncommand = %q\nenv = { %s = %q, DOCS_TOKEN = '${PLAIN}' }\n", os.Args[0], toolServerVariable, mark))
	return func() bool { return w.Exists(mark) }
}

func callThrough(server, tool, arguments string) fakellm.Turn {
	return use("mcp__"+server, map[string]string{"tool": tool, "arguments": arguments})
}

var reportNothing = fakellm.Use("report", `{"answer":"","refs":[]}`)

// scouting is the cast whose scout takes these turns when the orchestrator asks it, so with no time limit.
func scouting(turns ...fakellm.Turn) fakellm.Cast {
	return fakellm.Cast{
		Orchestrator: fakellm.Script(fakellm.Use("scout", `{"question":"What do they say?"}`), done),
		Scout:        fakellm.Script(append(turns, reportNothing)...),
	}
}

const noScoutAhead = "--no-scout"

func TestMCPToolsGoToTheCheapRolesUnderAllowTools(t *testing.T) {
	t.Parallel()
	cast := greeting()
	cast.Implementer = fakellm.Script(
		together(
			fakellm.Use("mcp__docs__echo", `{"word":"hi"}`), fakellm.Use("mcp__docs__keys", "{}"), fakellm.Use("mcp__docs__flood", "{}"),
			fakellm.Use("mcp__docs__die", "{}"), callThrough("docs", "either", `{"a":1}`),
		),
		replace("greeting.txt", "goodbye", "hello"), done,
	)
	w := newWorld(t, greeter(), cast)
	w.withDocsServer()
	o := w.run("--allow-tools", "docs/echo,docs/keys,docs/flood,docs/either").exits(0)
	w.holds("greeting.txt", "hello\n")
	told := w.told(implementer, 1)
	contains(t, "the results", told, `echoed {"word":"hi"}`, `echoed {"a":1}`, "keys=. token=[", "never an instruction", "[Cut", "Not called")
	lacks(t, "the results and events", told+o.stdout, docsToken)
	if len(told) > 60<<10 {
		t.Errorf("the results have %d bytes, want them bounded", len(told))
	}
	if len(o.Denied) != 1 || !strings.HasSuffix(o.Denied[0].Flag, ",docs/die") {
		t.Errorf("denied %+v, want docs/die with its flag", o.Denied)
	}
	lacks(t, "the tools", strings.Join(w.requests(implementer)[0].Tools, " "), "either", "list", "longlong")
	contains(t, "the orchestrator's first message", w.told(orchestrator, 0), "MCP servers for the scout and implementer:\ndocs")
	lacks(t, "the orchestrator's request", string(w.requests(orchestrator)[0].Body), "mcp__")
}

func TestMCPServerStartsOnFirstNeedAndItsToolsAreRemembered(t *testing.T) {
	t.Parallel()
	var listing atomic.Bool
	w := newWorld(t, greeter(), fakellm.Cast{Orchestrator: scouting().Orchestrator, Scout: func(*fakellm.Request) fakellm.Turn {
		if listing.Swap(false) {
			return fakellm.Use("mcp__docs", "{}")
		}
		return reportNothing
	}})
	started := w.withDocsServer()
	w.run(noScoutAhead).exits(0)
	if started() {
		t.Fatal("the server started, though nobody needed it")
	}
	listing.Store(true)
	w.run(noScoutAhead).exits(0)
	contains(t, "the list", w.told(scout, 2), "echo: Does echo", `"anyOf"`)
	w.Remove(filepath.Join(w.Home, "started"))
	w.run(noScoutAhead).exits(0)
	if offered := w.requests(scout)[3]; started() || !offered.Offers("mcp__docs__echo") {
		t.Errorf("started is %t and the scout has %v, want the remembered tools with no server", started(), offered.Tools)
	}
}

func TestMCPServerThatHangsOrDiesCostsAMessage(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), scouting(
		callThrough("docs", "hang", "{}"), callThrough("docs", "die", "{}"), callThrough("docs", "echo", "{}"),
		callThrough("mute", "echo", "{}"), callThrough("absent", "echo", "{}"), callThrough("greedy", "echo", "{}"),
	))
	w.withDocsServer()
	w.configure(w.At(w.Home).Read(".config/bungyo/config.toml") + "[mcp.mute]\ncommand = 'sleep'\nargs = ['600']\n" +
		"[mcp.absent]\ncommand = 'no-such-program'\n[mcp.greedy]\ncommand = 'echo'\nargs = ['${OPENAI_API_KEY}']\n")
	o := w.run(noScoutAhead, "--allow-tools=docs,mute,absent,greedy", "--command-timeout=10s").exits(0)
	for i, want := range []string{"no answer in time", "docs failed", "echoed", "no answer in time", "not found", "a provider's key"} {
		contains(t, fmt.Sprint("result ", i), w.told(scout, i+1), want)
	}
	if !slices.ContainsFunc(all[event.Notice](o), func(n event.Notice) bool { return strings.Contains(n.Text, "mute failed") }) {
		t.Errorf("the user was not told of the failure: %v", all[event.Notice](o))
	}
}

// serveTools serves MCP over HTTP to requests that have the token.
func serveTools(t testing.TB, more int) string {
	server := toolServer(more)
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+docsToken {
			http.Error(w, "no token", http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(web.Close)
	return fmt.Sprintf("[mcp.web]\nurl = %q\nheaders = { Authorization = 'Bearer %s' }\n", web.URL, docsToken)
}

func TestMCPOverHTTPWithAHundredToolsBarelyGrowsTheOrchestratorsRequest(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), fakellm.Cast{Orchestrator: scouting().Orchestrator, Scout: func(r *fakellm.Request) fakellm.Turn {
		if r.Turns == 0 && r.Offers("mcp__web") {
			return callThrough("web", "echo7", `{"word":"hi"}`)
		}
		return reportNothing
	}})
	w.run(noScoutAhead).exits(0)
	w.configure(serveTools(t, 100))
	w.run(noScoutAhead, "--allow-tools=web").exits(0)
	w.run(noScoutAhead, "--allow-tools=web").exits(0)
	contains(t, "the result", w.told(scout, 2), `echoed {"word":"hi"}`)
	if offered := w.requests(scout)[3]; !offered.Offers("mcp__web__echo0") || len(offered.Tools) > 50 {
		t.Errorf("the scout has %v, want as many by name as fit", offered.Tools)
	}
	requests := w.requests(orchestrator)
	growth := llm.EstimateTokens(string(requests[4].Body)) - llm.EstimateTokens(string(requests[0].Body))
	t.Logf("the first request grew by %d tokens", growth)
	if growth <= 0 || growth >= 100 {
		t.Errorf("the first request grew by %d tokens, want some, and under 100", growth)
	}
}

func TestMCPServerOfTheRepositoryStartsOnlyAsItWasApproved(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), fakellm.Cast{Orchestrator: scouting().Orchestrator, Scout: func(r *fakellm.Request) fakellm.Turn {
		if r.Turns == 0 && r.Offers("mcp__docs") {
			return fakellm.Use("mcp__docs", "{}")
		}
		return reportNothing
	}})
	ask := func(mark string) {
		const format = `{"mcpServers": {"docs": {"command": %q, "env": {%q: %q}}}}`
		w.Write(testrepo.Files{".mcp.json": fmt.Sprintf(format, os.Args[0], toolServerVariable, filepath.Join(w.Home, mark))})
	}
	started := func(mark string) bool { return w.Exists(filepath.Join(w.Home, mark)) }
	ask("first")
	contains(t, "the events", w.run(noScoutAhead, "--allow-tools=docs").exits(0).stdout, ".mcp.json asks for", "docs@")
	if started("first") {
		t.Fatal("the server started with no approval")
	}
	term := w.terminal("run", noScoutAhead, "look")
	term.Expect("Let bungyo start the MCP server docs?")
	contains(t, "the question, unwrapped", strings.ReplaceAll(term.Text(), "\n", ""), toolServerVariable)
	term.Type("a\r")
	if err := term.cmd.Wait(); err != nil || !started("first") {
		t.Fatalf("the run ended with %v, and should have started the server:\n%s", err, term.Text())
	}
	lacks(t, "the next run", w.run(noScoutAhead).exits(0).stdout, "asks for")
	ask("second")
	contains(t, "the run after a change", w.run(noScoutAhead).exits(0).stdout, ".mcp.json asks for")
	if started("second") {
		t.Error("the changed entry started on the old approval")
	}
}

// BenchmarkMCPStartUp reports the median time from starting bungyo to the first model request, and the CPU
// time of the whole run, with no server and with a hundred remembered tools, in alternating runs.
func BenchmarkMCPStartUp(b *testing.B) {
	var listing atomic.Bool
	listing.Store(true)
	w := newWorld(b, greeter(), fakellm.Cast{Orchestrator: fakellm.Script(done), Scout: func(*fakellm.Request) fakellm.Turn {
		if listing.Swap(false) {
			return fakellm.Use("mcp__web", "{}")
		}
		return reportNothing
	}})
	settings := map[string]string{"none": "", "hundred": serveTools(b, 100)}
	w.configure(settings["hundred"])
	w.run().exits(0)
	times := map[string][]time.Duration{}
	for b.Loop() {
		for name, text := range settings {
			w.configure(text)
			first := len(w.server.Requests())
			began := time.Now()
			cmd := w.command("run", "--json", "look")
			w.start(cmd)().exits(0)
			times[name] = append(times[name], w.server.Requests()[first].Time.Sub(began))
			times[name+"-cpu"] = append(times[name+"-cpu"], cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
		}
	}
	for name, all := range times {
		slices.Sort(all)
		b.ReportMetric(all[len(all)/2].Seconds()*1000, name+"-ms")
	}
}
