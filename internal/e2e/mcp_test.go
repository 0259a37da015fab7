package e2e

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"bungyo/internal/fakellm"
	"bungyo/internal/testkit/testrepo"
)

// An mcpClient is another agent's connection to `bungyo mcp`.
type mcpClient struct {
	*mcp.ClientSession
	server   *exec.Cmd
	progress chan string
	t        testing.TB
}

// A told is the result of a client's call.
type told struct {
	text    string
	isError bool
	t       testing.TB
}

// serve starts a server that has no Anthropic key. The client fails on anything but protocol.
func (w *world) serve(flags ...string) *mcpClient {
	w.t.Helper()
	h := &mcpClient{server: w.command(append([]string{"mcp"}, flags...)...), progress: make(chan string, 1000), t: w.t}
	h.server.Env = unset(h.server.Env, "ANTHROPIC_API_KEY")
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, req *mcp.ProgressNotificationClientRequest) { h.progress <- req.Params.Message },
	})
	var err error
	if h.ClientSession, err = client.Connect(w.t.Context(), &mcp.CommandTransport{Command: h.server}, nil); err != nil {
		w.t.Fatal(err)
	}
	w.t.Cleanup(func() { h.Close() })
	return h
}

func unset(env []string, name string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(pair string) bool { return strings.HasPrefix(pair, name+"=") })
}

// try makes the call that a scripted turn holds.
func (h *mcpClient) try(ctx context.Context, turn fakellm.Turn) (told, error) {
	params := &mcp.CallToolParams{Name: turn.Calls[0].Name, Arguments: json.RawMessage(turn.Calls[0].Input)}
	params.SetProgressToken("token")
	result, err := h.CallTool(ctx, params)
	if err != nil {
		return told{}, err
	}
	return told{result.Content[0].(*mcp.TextContent).Text, result.IsError, h.t}, nil
}

func (h *mcpClient) call(turn fakellm.Turn) told {
	h.t.Helper()
	result, err := h.try(h.t.Context(), turn)
	if err != nil {
		h.t.Fatal(err)
	}
	return result
}

// result makes a call, and waits as a client would until its job has a result.
func (h *mcpClient) result(turn fakellm.Turn) told {
	h.t.Helper()
	r := h.call(turn)
	for strings.Contains(r.text, "Still running") {
		r = h.call(waitFor(r.id()))
	}
	return r
}

func (r told) says(wants ...string) told {
	r.t.Helper()
	if r.isError {
		r.t.Fatalf("the call failed: %s", r.text)
	}
	contains(r.t, "the result", r.text, wants...)
	return r
}

func (r told) fails(wants ...string) told {
	r.t.Helper()
	if !r.isError {
		r.t.Fatalf("the call did not fail: %s", r.text)
	}
	contains(r.t, "the error", r.text, wants...)
	return r
}

func (r told) id() string {
	line, _, _ := strings.Cut(r.text, "\n")
	return strings.TrimPrefix(line, "id: ")
}

func waitFor(id string) fakellm.Turn { return use("wait", map[string]string{"id": id}) }

func resumeJob(id string) fakellm.Turn { return use("wait", map[string]any{"id": id, "resume": true}) }

// slowGreeting is a cast whose implementer makes its edit and then, having closed reached, waits for release.
func slowGreeting() (cast fakellm.Cast, reached <-chan struct{}, release func()) {
	arrived, released := make(chan struct{}), make(chan struct{})
	arrive, held := sync.OnceFunc(func() { close(arrived) }), done
	held.Before = func(r *fakellm.Request) {
		arrive()
		select {
		case <-released:
		case <-r.Done():
		}
	}
	return fakellm.Cast{Implementer: fakellm.Script(replace("greeting.txt", "goodbye", "hello"), held)}, arrived, func() { close(released) }
}

// paidOnce fails the test unless the implementer was asked just once for its first turn.
func (w *world) paidOnce() {
	w.t.Helper()
	if first := slices.DeleteFunc(w.requests(implementer), func(r *fakellm.Request) bool { return r.Turns > 0 }); len(first) != 1 {
		w.t.Errorf("the implementer's first turn was paid for %d times", len(first))
	}
}

func TestClientIsOfferedTheOrchestratorsToolsAndDiscipline(t *testing.T) {
	t.Parallel()
	h := newWorld(t, greeter(), fakellm.Cast{}).serve()
	const claudeCodeCutsAt = 2048
	instructions := h.InitializeResult().Instructions
	contains(t, "the instructions", instructions, "Report every problem", "call wait")
	if len(instructions) > claudeCodeCutsAt {
		t.Errorf("the instructions are %d bytes long", len(instructions))
	}
	var names []string
	for tool, err := range h.Tools(t.Context(), nil) {
		if err != nil || tool.Description == "" || len(tool.Description) > claudeCodeCutsAt {
			t.Fatalf("listed %+v, %v", tool, err)
		}
		lacks(t, tool.Name, fmt.Sprint(tool.Description, tool.InputSchema), "reply")
		names = append(names, tool.Name)
	}
	if got := strings.Join(names, " "); got != "discard implement read review revise run scout search wait" {
		t.Errorf("the tools are %s", got)
	}
}

func TestClientLandsAChangeThatCanBeShownAndUndoneWhileItStays(t *testing.T) {
	t.Parallel()
	cast := fakellm.Cast{
		Scout:       fakellm.Script(fakellm.Use("report", `{"answer":"One file.","refs":["greeting.txt"]}`)),
		Implementer: fakellm.Script(replace("greeting.txt", "goodbye", "hello\n+there"), done, replace("greeting.txt", "there", "world"), done),
	}
	w := newWorld(t, greeter(), cast)
	h := w.serve()

	h.result(use("scout", map[string]string{"question": "where?"})).says("One file.", "goodbye")
	h.call(use("implement", map[string]string{"spec": "Say hello."})).fails("writes")
	id := h.result(implement(greetBrief())).says("`sh check.sh`: pass", "+hello").id()
	contains(t, "the progress", <-h.progress, "scout")
	h.call(use("read", map[string]any{"id": id, "files": []string{"greeting.txt"}})).says("hello")
	h.result(shell("echo hello > greeting.txt")).says("use implement")
	w.clean()
	h.result(review(id, finding("critical", "high", "It should greet the world."))).says("since your last review", "+world")
	h.result(accept("D1")).says("has landed", "bungyo undo "+id, "without your own tokens")
	w.holds("greeting.txt", "hello\nworld\n")

	contains(t, "the sessions", w.bungyo("sessions").exits(0).stdout, "done", "over MCP, for test")
	contains(t, "the record", w.bungyo("show", id[:8]).exits(0).stdout, "Make the greeting hello.", "the client's own tokens are not counted")
	w.bungyo("undo").exits(0)
	w.clean()
	h.call(accept(id)).fails("undone")
}

func TestSlowJobHandsBackItsIdAndCannotBeReviewedUnread(t *testing.T) {
	t.Parallel()
	cast, reached, release := slowGreeting()
	w := newWorld(t, greeter(), cast)
	h := w.serve("--wait", "200ms")

	first := h.call(implement(greetBrief())).says("Still running").id()
	<-reached
	id := h.call(implement(greetBrief())).says("/d1\nStill running").id()
	h.call(accept(id)).fails("still running")
	release()
	r := h.call(accept(id)).fails()
	for strings.Contains(r.text, "still running") {
		r = h.call(accept(id)).fails()
	}
	r.fails("Not done", "+hello")
	w.clean()
	h.call(waitFor(first)).says("+hello")
	h.result(accept(id)).says("has landed")
	w.paidOnce()
}

// abandon makes a call, and ends it with cause once the implementer is at work.
func (h *mcpClient) abandon(turn fakellm.Turn, reached <-chan struct{}, cause error) {
	h.t.Helper()
	if _, err := h.try(endedContext{context.Background(), reached, cause}, turn); err == nil {
		h.t.Fatal("the call was answered before it was abandoned")
	}
}

type endedContext struct {
	context.Context
	done  <-chan struct{}
	cause error
}

func (c endedContext) Done() <-chan struct{} { return c.done }

func (c endedContext) Err() error {
	select {
	case <-c.done:
		return c.cause
	default:
		return nil
	}
}

func TestJobOutlivesTheClientsTimeout(t *testing.T) {
	t.Parallel()
	cast, reached, release := slowGreeting()
	w := newWorld(t, greeter(), cast)
	h := w.serve("--wait", "1h")

	h.abandon(implement(greetBrief()), reached, context.DeadlineExceeded)
	h.call(read("greeting.txt")).says("goodbye")
	id := h.call(waitFor("")).says("/d1\nStill running").id() // within the time that the client was seen to allow
	release()
	h.result(waitFor(id)).says("+hello")
	w.paidOnce()
}

func TestCancelStopsTheJobAndKeepsItsWork(t *testing.T) {
	t.Parallel()
	cast, reached, release := slowGreeting()
	w := newWorld(t, greeter(), cast)
	h := w.serve()

	h.abandon(implement(greetBrief()), reached, context.Canceled)
	h.result(waitFor("d1")).fails("cancelled", "Its work is kept")
	release()
	h.result(resumeJob("d1")).says("+hello")
	w.paidOnce()
}

func TestDiscardStopsARunningJob(t *testing.T) {
	t.Parallel()
	cast, reached, _ := slowGreeting()
	w := newWorld(t, greeter(), cast)
	h := w.serve("--wait", "100ms")

	h.call(implement(greetBrief())).says("Still running")
	<-reached
	h.result(discard("d1")).says("discarded")
	h.result(discard(h.call(shell("sleep 600")).says("Still running").id())).fails("cancelled")
	h.call(waitFor("")).fails("no job")
	w.clean()
}

func TestDeadServersJobReadsAsFailedAndGoesOn(t *testing.T) {
	t.Parallel()
	for name, short := range map[string]bool{"by its full id": false, "by its short id": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cast, reached, release := slowGreeting()
			w := newWorld(t, greeter(), cast)
			h := w.serve("--wait", "100ms")
			id := h.call(implement(greetBrief())).id()
			<-reached
			id = h.call(waitFor(id)).id()
			if err := h.server.Process.Kill(); err != nil {
				t.Fatal(err)
			}
			h.Close()
			release()

			h = w.serve()
			h.call(read("greeting.txt")).says("goodbye")
			h.call(accept("d1")).fails("its id is " + id)
			if short {
				id = "d1"
			}
			h.call(waitFor(id)).fails("d1 failed: its server died", "Its work is kept")
			h.result(resumeJob(id)).says("+hello")
			h.result(accept(id)).says("has landed")
			w.holds("greeting.txt", "hello\n")
			w.paidOnce()
		})
	}
}

func TestLongResultComesInPartsThatMustAllBeRead(t *testing.T) {
	t.Parallel()
	files := greeter()
	files["AGENTS.md"] = strings.Repeat("A rule of the house.\n", 250)
	w := newWorld(
		t,
		files,
		fakellm.Cast{Implementer: fakellm.Script(replace("greeting.txt", "goodbye", "hello"+strings.Repeat("\n+こんにちは", 300)+"\n+last"), done)},
	)
	h := w.serve("--result-kb", "8")

	r := h.result(implement(greetBrief())).says("for the rest")
	lacks(t, "the first part", r.text, "\nlast\n")
	if len(r.text) > 8<<10 {
		t.Errorf("the first part is %d bytes long", len(r.text))
	}
	h.Close()
	h = w.serve("--result-kb", "8")
	h.call(accept(r.id())).fails("Not done", "for the rest")
	h.call(waitFor(r.id())).says("\nlast\n")
	h.result(accept(r.id())).says("has landed")
}

func TestResultOfManyShortLinesComesInParts(t *testing.T) {
	t.Parallel()
	h := newWorld(t, testrepo.Files{"list.txt": strings.Repeat("x\n", 2500) + "last\n"}, fakellm.Cast{}).serve()
	if first := h.call(read("list.txt")).says("for the rest"); strings.Count(first.text, "\n") >= 2000 {
		t.Errorf("the first part has %d lines", strings.Count(first.text, "\n"))
	}
	h.call(waitFor("")).says("last")
}

func TestServerThatIsToldToStopKeepsTheWork(t *testing.T) {
	t.Parallel()
	cast, reached, _ := slowGreeting()
	w := newWorld(t, greeter(), cast)
	h := w.serve("--wait", "100ms")
	h.call(implement(greetBrief()))
	<-reached
	if err := h.server.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	_ = h.Wait() // the server hangs up
	w.serve().call(waitFor("d1")).fails("shut down", "Its work is kept")
}

func TestSetUpFaultsAreToolErrors(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), fakellm.Cast{})
	w.serve("--dir", t.TempDir()).call(read("greeting.txt")).fails("not in a git checkout")
	w.serve("--implementer", "nowhere/model").call(read("greeting.txt")).fails("nowhere")

	w.Env = append(unset(w.Env, "OPENAI_API_KEY"), "OPENAI_BASE_URL=", "HTTPS_PROXY="+w.server.URL())
	h := w.serve()
	h.call(implement(greetBrief())).fails("OPENAI_API_KEY")
	h.call(waitFor("d7")).fails("no d7")
	h.call(waitFor("../x")).fails("not an id")
	h.call(read("greeting.txt")).says("goodbye")
}

func TestBudgetHoldsAcrossAClientsCalls(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), greeting())
	h := w.serve("--budget", "0.0001")
	id := h.result(implement(greetBrief())).fails("out of budget", "Its work is kept").id()
	h.result(resumeJob(id)).fails("out of budget")
	contains(t, "the sessions", w.bungyo("sessions").exits(0).stdout, "budget")
	w.serve("--budget", "1").result(resumeJob(id)).says("+hello")
}

func TestClientIsToldWarningsButNoSecrets(t *testing.T) {
	t.Parallel()
	const marker = "marker-7f3a91c2e8b4d605"
	files := greeter()
	files["notes.txt"] = "the token is " + marker + "\n"
	w := newWorld(t, files, greeting())
	h := w.serve()
	h.call(read("greeting.txt")).says("goodbye")
	w.Write(testrepo.Files{".env": "API_TOKEN=" + marker + "\n"})
	lacks(t, "the result", h.call(read("notes.txt")).says("the token is [secret]").text, marker)

	unchecked := greetBrief()
	unchecked.Acceptance = nil
	unchecked.NoChecks = "it is only prose"
	h.result(accept(h.result(implement(unchecked)).says().id())).says("Warning for the user: d1 was reviewed, but no check was run")
}

func TestHookDeniesEditsInsideTheRepositoryOnly(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), fakellm.Cast{})
	edit := func(key, path string) string { return fmt.Sprintf(`{"tool_input":{%q:%q}}`, key, path) }
	for input, want := range map[string]int{
		edit("file_path", filepath.Join(w.Dir, "greeting.txt")):     2,
		edit("file_path", filepath.Join(w.Dir, "new/file.go")):      2,
		edit("notebook_path", "a.ipynb"):                            2,
		edit("file_path", filepath.Join(w.Home, ".claude/plan.md")): 0,
		edit("file_path", w.Dir+"2/file.go"):                        0,
		"not JSON":                                                  2,
	} {
		cmd := w.command("hook")
		cmd.Stdin = strings.NewReader(input)
		if o := w.start(cmd)(); o.exit != want {
			t.Errorf("the hook exits %d for %s, want %d: %s", o.exit, input, want, o.stderr)
		}
	}
}

// BenchmarkMCPInitialize measures from starting the process to its answer.
func BenchmarkMCPInitialize(b *testing.B) {
	w := newWorld(b, greeter(), fakellm.Cast{})
	var total, cpu time.Duration
	for b.Loop() {
		cmd := w.command("mcp")
		stdin, _ := cmd.StdinPipe()
		stdout, _ := cmd.StdoutPipe()
		began := time.Now()
		if err := cmd.Start(); err != nil {
			b.Fatal(err)
		}
		fmt.Fprintln(
			stdin,
			`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}}`,
		)
		line, _ := bufio.NewReader(stdout).ReadString('\n')
		total += time.Since(began)
		stdin.Close()
		if cmd.Wait() != nil || !strings.Contains(line, "serverInfo") {
			b.Fatalf("the answer is %q", line)
		}
		cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	}
	b.ReportMetric(cpu.Seconds()*1000/float64(b.N), "cpu-ms")
	b.ReportMetric(total.Seconds()*1000/float64(b.N), "ms/answer")
}
