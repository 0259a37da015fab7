package e2e

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"bungyo/internal/fakellm"
	"bungyo/internal/testkit/testrepo"
)

// An editor is the SDK's client, connected to one `bungyo acp`.
type editor struct {
	sdk.Client // it offers no files or terminals, so their methods are never called
	w          *world
	conn       *sdk.ClientSideConnection
	id         sdk.SessionId
	quit       func()

	mu      sync.Mutex
	updates []sdk.SessionUpdate
	asked   []sdk.RequestPermissionRequest
	// answers are given in turn. With none left, the prompt is cancelled.
	answers []sdk.PermissionOptionKind
}

func (w *world) editor(flags ...string) *editor {
	w.t.Helper()
	cmd := w.command(append([]string{"acp"}, flags...)...)
	cmd.Dir = w.Home // editors start it anywhere
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	if err := cmd.Start(); err != nil {
		w.t.Fatal(err)
	}
	e := &editor{w: w}
	e.conn = sdk.NewClientSideConnection(e, in, out)
	e.quit = sync.OnceFunc(func() {
		in.Close()
		if err := cmd.Wait(); err != nil && w.t.Context().Err() == nil {
			w.t.Errorf("bungyo acp ended with %v:\n%s", err, &stderr)
		}
	})
	w.t.Cleanup(e.quit)
	if _, err := e.conn.Initialize(w.t.Context(), sdk.InitializeRequest{ProtocolVersion: sdk.ProtocolVersionNumber}); err != nil {
		w.t.Fatal(err)
	}
	return e
}

func (e *editor) SessionUpdate(_ context.Context, n sdk.SessionNotification) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.updates = append(e.updates, n.Update)
	return nil
}

func (e *editor) RequestPermission(_ context.Context, req sdk.RequestPermissionRequest) (sdk.RequestPermissionResponse, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.asked = append(e.asked, req)
	for _, option := range slices.Backward(req.Options) { // it says why, if it can
		if len(e.answers) > 0 && option.Kind == e.answers[0] {
			e.answers = e.answers[1:]
			return sdk.RequestPermissionResponse{Outcome: sdk.NewRequestPermissionOutcomeSelected(option.OptionId)}, nil
		}
	}
	return sdk.RequestPermissionResponse{Outcome: sdk.NewRequestPermissionOutcomeCancelled()}, nil
}

func (e *editor) open(dir string, servers ...sdk.McpServer) error {
	opened, err := e.conn.NewSession(e.w.t.Context(), sdk.NewSessionRequest{Cwd: dir, McpServers: servers})
	e.id = opened.SessionId
	return err
}

// thread starts an editor with a new session, whose user will give these answers.
func (w *world) thread(answers []sdk.PermissionOptionKind, flags ...string) *editor {
	w.t.Helper()
	e := w.editor(flags...)
	e.answers = answers
	if err := e.open(w.Dir); err != nil {
		w.t.Fatal(err)
	}
	return e
}

// An editorTurn is what the editor was sent for one prompt.
type editorTurn struct {
	stop    sdk.StopReason
	said    string // the agent's messages
	json    string // every update
	updates []sdk.SessionUpdate
}

func (e *editor) take() (turn editorTurn) {
	e.mu.Lock()
	defer e.mu.Unlock()
	turn.updates = e.updates
	e.updates = nil
	for _, update := range turn.updates {
		if update.AgentMessageChunk != nil {
			turn.said += update.AgentMessageChunk.Content.Text.Text
		}
	}
	turn.json = asJSON(turn.updates)
	return turn
}

func asJSON[T any](value T) string {
	data, _ := json.Marshal(value) // plain data
	return string(data)
}

func (e *editor) send(message string, more ...sdk.ContentBlock) editorTurn {
	e.w.t.Helper()
	request := sdk.PromptRequest{SessionId: e.id, Prompt: append([]sdk.ContentBlock{sdk.TextBlock(message)}, more...)}
	response, err := e.conn.Prompt(e.w.t.Context(), request)
	if err != nil {
		e.w.t.Fatal(err)
	}
	turn := e.take()
	turn.stop = response.StopReason
	return turn
}

var (
	allowOnce   = []sdk.PermissionOptionKind{sdk.PermissionOptionKindAllowOnce}
	allowAlways = []sdk.PermissionOptionKind{sdk.PermissionOptionKindAllowAlways}
	rejectOnce  = []sdk.PermissionOptionKind{sdk.PermissionOptionKindRejectOnce}
)

func TestEditorSeesAChangeLandAndLoadsItLater(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), greeting())
	e := w.thread(nil)
	turn := e.send("make it say hello")
	w.holds("greeting.txt", "hello\n")
	contains(t, "the messages", turn.said, "d1 landed", reply, "`/undo` takes it back", "this session: $")
	diff := asJSON(sdk.ToolDiffContent(w.Path("greeting.txt"), "hello\n", "goodbye\n"))
	contains(t, "the updates", turn.json, diff, `"title":"implementer d1: `, `"kind":"edit"`, `"currency":"USD"`,
		`"d1 Make the greeting hello.","priority":"medium","status":"in_progress"`, `"priority":"medium","status":"completed"`)
	e.quit()

	later := w.editor()
	list, err := later.conn.ListSessions(t.Context(), sdk.ListSessionsRequest{Cwd: &w.Dir})
	if err != nil || len(list.Sessions) != 1 || list.Sessions[0].SessionId != e.id {
		t.Fatalf("listed %s (%v), want only %s", asJSON(list), err, e.id)
	}
	later.id = e.id
	for range 2 { // an editor may load a session that it has open
		if _, err := later.conn.LoadSession(t.Context(), sdk.LoadSessionRequest{SessionId: e.id, Cwd: w.Dir}); err != nil {
			t.Fatal(err)
		}
		contains(t, "the replay", later.take().json, "user_message_chunk", "make it say hello", diff, reply)
	}
	contains(t, "/diff", later.send("/diff").json, diff)
	contains(t, "/cost", later.send("/cost").said, "implementer", "total")
	contains(t, "/undo", later.send("/undo").said, "d1 undone")
	w.clean()
}

func TestEditorStreamsAnAnswerWithItsImagesAndHTMLEscaped(t *testing.T) {
	t.Parallel()
	const answer = "It is a greeter, and a small one.\n\nSee ![x](pic.png) <b>and</b> `vec![1, 2]`.\n\n```\nList<T>\n```\n\nA bell: \a"
	const want = "It is a greeter, and a small one.\n\nSee !\\[x](pic.png) \\<b>and\\</b> `vec![1, 2]`.\n\n```\nList<T>\n```\n\nA bell: ␇\n\ndone"
	turn := newWorld(t, greeter(), fakellm.Cast{Orchestrator: fakellm.Script(fakellm.Say(answer))}).thread(nil).send("what is this?")
	contains(t, "the messages", turn.said, want)
	if strings.Count(turn.said, "greeter") != 1 || strings.Count(turn.json, "agent_message_chunk") < 3 {
		t.Errorf("the answer did not come once, in pieces: %s", turn.json)
	}
}

func TestEditorApprovesOnceAlwaysOrNot(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		answers     []sdk.PermissionOptionKind
		runs, lasts bool
	}{"once": {allowOnce, true, false}, "always": {allowAlways, true, true}, "no": {answers: rejectOnce}, "closed": {}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := hosting(t, "git branch topic")
			e := w.thread(test.answers)
			e.send("make a branch")
			contains(t, "the prompt", asJSON(e.asked), "outside the sandbox? ` git branch topic `", "Always, in this repository")
			if w.hasBranch("topic") != test.runs {
				t.Errorf("whether the command ran is %t", !test.runs)
			}
			if strings.Contains(w.bungyo("config").stdout, "git branch") != test.lasts {
				t.Errorf("whether the answer is kept is %t", !test.lasts)
			}
		})
	}
}

func TestEditorConfirmsALandingAndRaisesTheBudget(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), greeting())
	e := w.thread(slices.Repeat(allowOnce, 20), "--confirm", "--budget", "0.001")
	e.send("make it say hello")
	contains(t, "the prompts", asJSON(e.asked), "Raise the budget to $", "Land d1?", `-goodbye\n+hello`)
	w.holds("greeting.txt", "hello\n")

	cast := greeting()
	cast.Orchestrator = fakellm.Script(implement(greetBrief()), accept("d1"), discard("d1"), done)
	w = newWorld(t, greeter(), cast)
	contains(t, "the messages", w.thread(rejectOnce, "--confirm").send("make it say hello").said, "failed: all the work was discarded")
	contains(t, "the messages", w.thread(rejectOnce, "--budget", "0.001").send("again").said, "stopped at the budget")
	w.clean()
}

// stalling is the greeting cast, with an implementer whose first request calls stalled and never ends.
func stalling(stalled func()) fakellm.Cast {
	cast := greeting()
	working := cast.Implementer
	var once sync.Once
	cast.Implementer = func(r *fakellm.Request) fakellm.Turn {
		turn := working(r)
		once.Do(func() {
			turn.Before = func(r *fakellm.Request) {
				stalled()
				<-r.Done()
			}
		})
		return turn
	}
	return cast
}

func TestEditorCancelsAndResumes(t *testing.T) {
	t.Parallel()
	editors := make(chan *editor, 1)
	w := newWorld(t, greeter(), stalling(func() {
		e := <-editors
		if err := e.conn.Cancel(t.Context(), sdk.CancelNotification{SessionId: e.id}); err != nil {
			t.Error(err)
		}
	}))
	e := w.thread(nil)
	editors <- e
	turn := e.send("make it say hello")
	if turn.stop != sdk.StopReasonCancelled {
		t.Errorf("the turn stopped with %s", turn.stop)
	}
	contains(t, "the updates", turn.json, `"status":"failed"`, "`/resume` goes on")
	w.clean()
	e.send("/resume")
	w.holds("greeting.txt", "hello\n")
}

func TestEditorPlansAnswersAQuestionAndCarriesItOut(t *testing.T) {
	t.Parallel()
	cast := greeting()
	cast.Orchestrator = fakellm.Sequence(ask("Which word?"), implement(greetBrief()), accept("d1"))
	w := newWorld(t, greeter(), cast)
	e := w.thread(nil)
	if _, err := e.conn.SetSessionMode(t.Context(), sdk.SetSessionModeRequest{SessionId: e.id, ModeId: "plan"}); err != nil {
		t.Fatal(err)
	}
	contains(t, "the first turn", e.send("change the greeting").said, "Which word?", "waiting for your answer")
	contains(t, "the plan", e.send("hello").json, "- Writes: greeting.txt", `"status":"pending"`, "`/resume` carries it out")
	w.clean()
	contains(t, "the work", e.send("/resume").json, `"currentModeId":"work"`, "`/undo` takes it back")
	w.holds("greeting.txt", "hello\n")
}

func TestEditorAttachesFilesAndImages(t *testing.T) {
	t.Parallel()
	files := testrepo.Files{"my notes.txt": "the linked words\n", "private.txt": "x\n", "bungyo.toml": `hide = ["private.txt"]`}
	w := newWorld(t, files, fakellm.Cast{Orchestrator: fakellm.Script(done)})
	e := w.thread(nil)
	embedded := func(name string) sdk.ContentBlock {
		contents := sdk.TextResourceContents{Uri: "file://" + w.Path(name), Text: "the unsaved words"}
		return sdk.ResourceBlock(sdk.EmbeddedResourceResource{TextResourceContents: &contents})
	}
	contains(t, "a bad image", e.send("look", sdk.ImageBlock("AAAA", "image/png")).said, "it is not a PNG")
	contains(t, "a hidden file", e.send("look", embedded("private.txt")).said, "no model may read")
	hiddenImage := sdk.ImageBlock("AAAA", "image/png")
	hiddenImage.Image.Uri = new("file://" + w.Path("private.txt"))
	contains(t, "a hidden image", e.send("look", hiddenImage).said, "no model may read")
	contains(t, "a secret file", e.send("look", embedded(".env")).said, "no model may read")
	contains(t, "a recording", e.send("listen", sdk.AudioBlock("AAAA", "audio/wav")).said, "only text and images")
	if len(w.server.Requests()) > 0 {
		t.Error("a message that was refused reached a model")
	}

	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 2, 2))); err != nil {
		t.Fatal(err)
	}
	link := sdk.ResourceLinkBlock("notes", "file://"+w.Path("my%20notes.txt"))
	e.send("look at", link, embedded("draft.txt"), sdk.ImageBlock(base64.StdEncoding.EncodeToString(picture.Bytes()), "image/png"))
	contains(t, "the request", w.told(orchestrator, 0), "the linked words", "the unsaved words")
	if images := w.requests(orchestrator)[0].Images; images != 1 {
		t.Errorf("the orchestrator got %d images", images)
	}
}

func TestEditorIsOfferedCommandsAndRunsThem(t *testing.T) {
	t.Parallel()
	files := testrepo.Files{".claude/commands/explain.md": "Explain $ARGUMENTS in one line.\n"}
	w := newWorld(t, files, fakellm.Cast{Orchestrator: fakellm.Script(done)})
	e := w.thread(nil)
	var offered string
	for deadline := time.Now().Add(time.Minute); offered == "" && time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		offered = strings.TrimPrefix(e.take().json, "null")
	}
	contains(t, "the commands", offered, `"name":"undo"`, `"name":"plan"`, `"name":"init"`, `"name":"review"`, `"name":"explain"`)
	contains(t, "the commands", offered, `"name":"try"`)
	lacks(t, "the commands", offered, `"name":"quit"`)
	contains(t, "/model", e.send("/model").said, "orchestrator", "claude-fable-5")
	contains(t, "a typo", e.send("/cots").said, "there is no command /cots")
	contains(t, "/quit", e.send("/quit").said, "the editor's job")
	contains(t, "/review", e.send("/review").said, "to review")
	e.send("/explain greetings")
	contains(t, "the request", w.told(orchestrator, 0), "Explain greetings in one line.")
}

func TestEditorBringsItsMCPServers(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), scouting(callThrough("docs", "echo", `{"word":"hi"}`)))
	e := w.editor(noScoutAhead)
	e.answers = allowOnce
	variable := sdk.EnvVariable{Name: toolServerVariable, Value: filepath.Join(w.Home, "started")}
	docs := sdk.McpServer{Stdio: &sdk.McpServerStdio{Name: "docs", Command: os.Args[0], Env: []sdk.EnvVariable{variable}}}
	old := sdk.McpServer{Sse: &sdk.McpServerSseInline{Name: "old", Url: w.server.URL()}}
	if err := e.open(w.Dir, docs, old); err != nil {
		t.Fatal(err)
	}
	contains(t, "the updates", e.send("what do the docs say?").json, "echoed", "MCP servers is left out")
	contains(t, "the prompt", asJSON(e.asked), "Let models use docs/echo?")
}

func TestEditorIsToldWhatIsMissing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), fakellm.Cast{})
	w.Env = slices.DeleteFunc(w.Env, func(pair string) bool { return strings.HasPrefix(pair, "ANTHROPIC_API_KEY=") })
	e := w.editor()
	for dir, want := range map[string]string{w.Dir: "ANTHROPIC_API_KEY", t.TempDir(): "not a git repository"} {
		var failure *sdk.RequestError
		if err := e.open(dir); !errors.As(err, &failure) {
			t.Fatalf("opening %s gave %v", dir, err)
		}
		contains(t, "the error's message", failure.Message, want)
	}
}
