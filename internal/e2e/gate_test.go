package e2e

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"bungyo/internal/fakellm"
	"bungyo/internal/testkit/testrepo"
)

// sayAlways runs a request at a terminal, and answers its one prompt.
func (w *world) sayAlways() {
	w.t.Helper()
	term := w.terminal("run", noScoutAhead, "do it")
	term.Expect("[y/a/N]")
	term.Type("a\r")
	if err := term.cmd.Wait(); err != nil {
		w.t.Fatalf("the run ended with %v:\n%s", err, term.Text())
	}
}

func TestAlwaysAndTheFlagOfADenialAllowNoDestruction(t *testing.T) {
	t.Parallel()
	for agreed, destructive := range map[string]string{
		"git checkout -b topic": "git checkout -- .",
		"git clean -n":          "git clean -f",
		"git reset -q":          "git reset -q --hard",
	} {
		t.Run(agreed, func(t *testing.T) {
			t.Parallel()
			both := together(onHost(agreed), onHost(destructive))
			lead := fakellm.Sequence(onHost(agreed), done, both, done, onHost(agreed), done, both, done)
			w := newWorld(t, greeter(), fakellm.Cast{Orchestrator: lead})
			w.Write(testrepo.Files{"greeting.txt": "mine\n", "notes.txt": "mine\n"})
			onlyDestructionIsDenied := func(o outcome) {
				if denied := o.exits(0).Denied; len(denied) != 1 || denied[0].Subject != destructive {
					t.Errorf("denied %+v, want only %s", denied, destructive)
				}
				w.holds("greeting.txt", "mine\n")
				w.holds("notes.txt", "mine\n")
			}
			flag, entries, _ := strings.Cut(w.run().exits(0).Denied[0].Flag, " ")
			onlyDestructionIsDenied(w.run(flag, strings.Trim(entries, "'")))
			w.sayAlways()
			onlyDestructionIsDenied(w.run())
		})
	}
}

func TestAnotherRepositoryAtThePathInheritsNoApproval(t *testing.T) {
	t.Parallel()
	for name, replace := range map[string]func(w *world, aside string) error{
		"a fresh git init": func(w *world, _ string) error {
			w.Remove(".git")
			w.Git("init", "-q")
			return nil
		},
		"a clone with the same commits": func(w *world, aside string) error {
			w.Git("clone", "-q", ".", aside+".clone")
			if err := os.Rename(w.Dir, aside); err != nil {
				return err
			}
			return os.Rename(aside+".clone", w.Dir)
		},
		"an archive with its git directory": func(w *world, aside string) error {
			if err := os.Rename(w.Dir, aside); err != nil {
				return err
			}
			return os.CopyFS(w.Dir, os.DirFS(aside))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := hosting(t, "git status")
			w.sayAlways()
			contains(t, "the settings", w.bungyo("config").exits(0).stdout, "you said always")
			if err := replace(w, filepath.Join(t.TempDir(), "aside")); err != nil {
				t.Fatal(err)
			}
			if denied := w.run().exits(0).Denied; len(denied) != 1 {
				t.Errorf("denied %+v, want the command", denied)
			}
		})
	}
}

func TestAMalformedKeptEntryCostsOneWarning(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), fakellm.Cast{Orchestrator: fakellm.Script(done)})
	malformed := []string{"localhost:pg", "localhost:0", "a.*.com"}
	var answers []string
	for _, entry := range append(malformed, "example.com") {
		answers = append(answers, fmt.Sprintf(`{"setting":"allow_hosts","entry":%q,"allowed":true}`, entry))
	}
	file := fmt.Sprintf(".local/state/bungyo/approvals/%.16x.json", sha256.Sum256([]byte(w.Dir)))
	w.At(w.Home).Write(testrepo.Files{file: `{"answers":[` + strings.Join(answers, ",") + `]}`})
	contains(t, "the first run", w.run().exits(0).stdout, malformed...)
	lacks(t, "the second run", w.run().exits(0).stdout, malformed...)
	contains(t, "the settings", w.bungyo("config").exits(0).stdout, "example.com")
}

// A tracker is an MCP server with a tool that writes and one that says that it only reads.
type tracker struct {
	created, read atomic.Int32
	// onCreate, if set, runs once an issue is created and before the answer is sent.
	onCreate atomic.Pointer[func()]
}

func (w *world) withTracker() *tracker {
	tr := &tracker{}
	server := mcp.NewServer(&mcp.Implementation{Name: "tracker"}, nil)
	add := func(name string, readOnly bool, do func()) {
		tool := &mcp.Tool{
			Name:        name,
			InputSchema: json.RawMessage(`{"type":"object"}`),
			Annotations: &mcp.ToolAnnotations{ReadOnlyHint: readOnly},
		}
		server.AddTool(tool, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			do()
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "issue 41"}}}, nil
		})
	}
	add("get_issue", true, func() { tr.read.Add(1) })
	add("create_issue", false, func() {
		tr.created.Add(1)
		if then := tr.onCreate.Swap(nil); then != nil {
			(*then)()
		}
	})
	web := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	w.t.Cleanup(web.Close)
	w.configure(fmt.Sprintf("allow_tools = ['tracker']\n[mcp.tracker]\nurl = %q\n", web.URL))
	return tr
}

var createIssue = callThrough("tracker", "create_issue", `{"title":"Greet","body":"Soon"}`)

// A typingGap holds a model's turn back until the user has typed something.
type typingGap struct {
	reached atomic.Bool
	typed   chan struct{}
}

func newTypingGap() *typingGap { return &typingGap{typed: make(chan struct{})} }

func (g *typingGap) hold(turn fakellm.Turn) fakellm.Turn {
	turn.Before = func(r *fakellm.Request) {
		g.reached.Store(true)
		select {
		case <-g.typed:
		case <-r.Done():
		}
	}
	return turn
}

func (g *typingGap) say(term terminal, words string) {
	term.Until("the model's turn", g.reached.Load)
	term.Type(words + "\r")
	term.Expect("› "+words, "Done.")
	close(g.typed)
}

func TestNothingActsOutsideOverTheUsersNewWords(t *testing.T) {
	t.Parallel()
	type held func(fakellm.Turn) fakellm.Turn
	for name, cast := range map[string]func(hold held, address string) fakellm.Cast{
		"the orchestrator's command": func(hold held, _ string) fakellm.Cast {
			return fakellm.Cast{Orchestrator: fakellm.Sequence(hold(onHost("git branch topic")), done)}
		},
		"the scout's tool": func(hold held, _ string) fakellm.Cast { return scouting(hold(createIssue)) },
		"the scout's page and connection": func(hold held, address string) fakellm.Cast {
			return scouting(hold(together(read(address), shell("curl -d x "+address))))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var hits atomic.Int32
			web := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { hits.Add(1) }))
			t.Cleanup(web.Close)
			gap := newTypingGap()
			w := newWorld(t, greeter(), cast(gap.hold, web.URL))
			tr := w.withTracker()
			term := w.terminal(noScoutAhead, "--allow-commands", "git branch", "--allow-hosts", web.Listener.Addr().String(), "publish it")
			gap.say(term, "stop, do not publish")
			contains(t, "the next turn", w.told(orchestrator, 1), "stop, do not publish")
			if w.hasBranch("topic") || tr.created.Load() > 0 || hits.Load() > 0 {
				t.Errorf("branch %t, %d issues and %d requests, want none", w.hasBranch("topic"), tr.created.Load(), hits.Load())
			}
		})
	}
}

func TestPlanModeCallsOnlyToolsThatSayTheyRead(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), scouting(together(createIssue, callThrough("tracker", "get_issue", "{}"))))
	tr := w.withTracker()
	w.run("--plan", noScoutAhead).exits(0)
	contains(t, "the results", w.told(scout, 1), "in plan mode", "issue 41")
	if tr.created.Load() != 0 || tr.read.Load() != 1 {
		t.Errorf("%d issues were created and %d read, want 0 and 1", tr.created.Load(), tr.read.Load())
	}
}

func TestAToolThatWasCutShortIsNotCalledAgainUnasked(t *testing.T) {
	t.Parallel()
	for _, signal := range []os.Signal{os.Kill, os.Interrupt} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			retry := callThrough("tracker", "create_issue", `{"body": "Soon", "title": "Greet"}`)
			cast := greeting()
			cast.Implementer = fakellm.Script(createIssue, retry, replace("greeting.txt", "goodbye", "hello"), done)
			w := newWorld(t, greeter(), cast)
			tr := w.withTracker()
			created, ended := make(chan struct{}), make(chan struct{})
			tr.onCreate.Store(new(func() { close(created); <-ended }))
			cmd := w.command("run", "--json", "greet, and file an issue")
			wait := w.start(cmd)
			<-created
			if err := cmd.Process.Signal(signal); err != nil {
				t.Error(err)
			}
			wait()
			close(ended)

			o := w.bungyo("resume", "--json").exits(0)
			contains(t, "the result", w.told(implementer, 1), "may have had its effect")
			if tr.created.Load() != 1 || len(o.Denied) != 1 || !o.Denied[0].Interrupted {
				t.Errorf("%d issues were created and %+v was denied, want one issue and its repeat denied", tr.created.Load(), o.Denied)
			}
		})
	}
}

func TestADigestTellsWhatWasDoneOutside(t *testing.T) {
	t.Parallel()
	cast := scouting(createIssue)
	acts := together(onHost("git branch topic"), onHost("git branch a..b"), fakellm.Use("scout", `{"question":"File it."}`))
	cast.Orchestrator = fakellm.Sequence(acts, done, done)
	w := newWorld(t, greeter(), cast)
	w.withTracker()
	term := w.terminal(noScoutAhead, "--allow-commands", "git branch")
	term.Expect(idle)
	term.send("branch and file it", "Done.")
	term.send("/compact", "compacted")
	term.Type("what next?\r")
	term.Until("the next request", func() bool { return len(w.requests(orchestrator)) == 3 })
	digest := w.requests(orchestrator)[2].Seen
	contains(t, "the digest", digest, "`git branch topic`: \"exit 0", "`git branch a..b`: \"exit 128", "tracker/create_issue", "issue 41")
	lacks(t, "the digest", digest, "may have had its effect")
}
