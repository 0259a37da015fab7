package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	sdk "github.com/coder/acp-go-sdk"

	"bungyo/internal/fakellm"
	"bungyo/internal/testkit/testrepo"
)

// restart loads the editor's session in a new process.
func (e *editor) restart() (*editor, sdk.LoadSessionResponse) {
	e.w.t.Helper()
	e.quit()
	later := e.w.editor()
	later.id = e.id
	loaded, err := later.conn.LoadSession(e.w.t.Context(), sdk.LoadSessionRequest{SessionId: e.id, Cwd: e.w.Dir})
	if err != nil {
		e.w.t.Fatal(err)
	}
	return later, loaded
}

func (e *editor) choose(option sdk.SessionConfigId, value sdk.SessionConfigValueId) error {
	choice := sdk.SetSessionConfigOptionValueId{SessionId: e.id, ConfigId: option, Value: value}
	_, err := e.conn.SetSessionConfigOption(e.w.t.Context(), sdk.SetSessionConfigOptionRequest{ValueId: &choice})
	return err
}

func codeOf(err error) int {
	if failure, ok := errors.AsType[*sdk.RequestError](err); ok {
		return failure.Code
	}
	return 0
}

func TestEditorKeepsItsChoicesAcrossProcesses(t *testing.T) {
	t.Parallel()
	cast := greeting()
	cast.Orchestrator = fakellm.Sequence(done, implement(greetBrief()))
	w := newWorld(t, greeter(), cast)
	e, _ := w.thread(nil).restart()
	if err := errors.Join(e.choose("mode", "plan"), e.choose("implementer", "openai/gpt-5.6-terra")); err != nil {
		t.Fatal(err)
	}
	if e.choose("mode", "wild") == nil || e.choose("colour", "red") == nil {
		t.Error("an unknown mode or option was taken")
	}
	lacks(t, "the sessions before any request", w.bungyo("sessions").stdout, string(e.id)[:8])
	e, loaded := e.restart()
	contains(t, "the loaded session", asJSON(loaded), `"currentModeId":"plan"`, `"currentValue":"plan"`,
		`"currentValue":"openai/gpt-5.6-terra"`, `"value":"openai/gpt-5.6-luna"`)
	lacks(t, "the models", asJSON(loaded), "deepseek")
	e.send("what is this?") // an answer with no plan does not end plan mode
	e, _ = e.restart()
	planned := e.send("make it say hello")
	contains(t, "the plan", planned.said, "`/resume` carries it out")
	lacks(t, "the plan", planned.json, `"status":"failed"`)
	w.clean()
	contains(t, "/model", e.send("/model scout gpt-5.6-sol").json, `"currentValue":"openai/gpt-5.6-sol"`)

	_, err := e.conn.LoadSession(t.Context(), sdk.LoadSessionRequest{SessionId: "ffffffffffff", Cwd: w.Dir})
	e.id = "ffffffffffff"
	for _, err := range []error{err, e.choose("mode", "plan")} {
		if codeOf(err) != -32002 {
			t.Errorf("a missing session gave %v, want the code -32002", err)
		}
	}
}

func numbered(lines int) (text string) {
	for n := range lines {
		text += fmt.Sprintf("line %d.\n", n+1)
	}
	return text
}

func TestEditorGetsWholeDiffsOnceAndFoldedReads(t *testing.T) {
	t.Parallel()
	files := greeter()
	files["long.txt"] = numbered(80)
	brief := greetBrief()
	brief.Writes = append(brief.Writes, "long.txt")
	cast := greeting()
	cast.Orchestrator = fakellm.Script(implement(brief), accept("d1"), done)
	read := fakellm.Use("read", `{"files":["long.txt"]}`)
	cast.Implementer = fakellm.Script(
		read, fakellm.Use("search", `{"pattern":"line"}`), read,
		replace("long.txt", "line 40.", "forty"), replace("greeting.txt", "goodbye", "hello"), done,
	)
	w := newWorld(t, files, cast)
	e := w.thread(nil)
	live := e.send("make it say hello")
	e, _ = e.restart()
	whole := asJSON(sdk.ToolDiffContent(w.Path("long.txt"), strings.Replace(numbered(80), "line 40.", "forty", 1), numbered(80)))
	for name, turn := range map[string]editorTurn{"the run": live, "the replay": e.take()} {
		contains(t, name, turn.json, whole, fmt.Sprintf(`{"line":40,"path":%q}`, w.Path("long.txt")), "and 2 more", "d1: applying a patch")
		lacks(t, name, strings.Replace(turn.json, whole, "", 1), "+forty", "line 80.")
		if reads := strings.Count(turn.json, `"kind":"read"`); reads != 1 {
			t.Errorf("%s has %d entries for reads, want 1", name, reads)
		}
	}
}

func TestEditorGetsALongDiffCut(t *testing.T) {
	t.Parallel()
	brief := greetBrief()
	brief.Writes = append(brief.Writes, "a.txt", "b.txt", "c.txt")
	cast := greeting()
	cast.Orchestrator = fakellm.Script(implement(brief), ask("Go on?"))
	write := use("run", map[string]string{"command": "for f in a b c; do yes $f$(printf %0200d 0) | head -c 1100000 > $f.txt; done"})
	cast.Implementer = fakellm.Script(write, replace("greeting.txt", "goodbye", "hello"), done)
	e := newWorld(t, greeter(), cast).thread(nil)
	e.send("write much")
	turn := e.send("/diff")
	for _, update := range turn.updates {
		if size := len(asJSON(update)); size > 3<<19 {
			t.Errorf("an update has %d bytes, want at most 1.5 MB", size)
		}
	}
	if !strings.Contains(turn.json, "too long for the editor") {
		t.Errorf("nothing says that the diff is cut; the messages are %s", turn.said)
	}
}

func (e *editor) CreateElicitation(context.Context, sdk.CreateElicitationRequest) (sdk.CreateElicitationResponse, error) {
	content := map[string]sdk.ElicitationContentValue{"reason": sdk.NewElicitationContentValueString("use a tag")}
	return sdk.CreateElicitationResponse{Accept: &sdk.CreateElicitationAccept{Action: "accept", Content: content}}, nil
}

func TestEditorWithFormsSaysWhyNot(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), fakellm.Cast{Orchestrator: fakellm.Sequence(onHost("git branch topic"), done)})
	e := w.editor()
	e.answers = rejectOnce
	hello := sdk.InitializeRequest{ProtocolVersion: sdk.ProtocolVersionNumber}
	hello.ClientCapabilities.Elicitation = &sdk.ElicitationCapabilities{Form: &sdk.ElicitationFormCapabilities{}}
	_, err := e.conn.Initialize(t.Context(), hello)
	if err := errors.Join(err, e.open(w.Dir)); err != nil {
		t.Fatal(err)
	}
	e.send("make a branch")
	contains(t, "the orchestrator's news", w.told(orchestrator, 1), "The user said no to: Run this command", "use a tag")
	if w.hasBranch("topic") {
		t.Error("the refused command ran")
	}
}

func TestEditorTellsParallelWorkApart(t *testing.T) {
	t.Parallel()
	other := greetBrief()
	other.Spec = "Write the notes."
	other.Writes = []string{"notes.txt"}
	cast := greeting()
	cast.Orchestrator = fakellm.Script(together(implement(greetBrief()), implement(other)), together(discard("d1"), discard("d2")), done)
	cast.Implementer = fakellm.Script(ask("Which word?"))
	turn := newWorld(t, greeter(), cast).thread(nil).send("do both")
	contains(t, "the titles", turn.json, "(Make the greeting hello.)", "(Write the notes.)")
}

func TestEditorLinksLinesAndKeepsTextsApart(t *testing.T) {
	t.Parallel()
	for _, fragment := range []string{"#L123:127", "#L123-L127", "?symbol=x#L123-127"} {
		w := newWorld(t, testrepo.Files{"a b.txt": numbered(300)}, fakellm.Cast{Orchestrator: fakellm.Script(done)})
		w.thread(nil).send("first", sdk.TextBlock("second"), sdk.ResourceLinkBlock("a", "file://"+w.Path("a%20b.txt")+fragment))
		contains(t, fragment, w.told(orchestrator, 0), "first\nsecond", "line 123.", "line 127.")
		lacks(t, fragment, w.told(orchestrator, 0), "line 100.", "line 200.")
	}
}

func TestEditorLeadsToSetUp(t *testing.T) {
	t.Parallel()
	w := newWorld(t, greeter(), fakellm.Cast{})
	w.Env = slices.DeleteFunc(w.Env, func(pair string) bool { return strings.Contains(pair, "_API_KEY=") })
	w.configure("[mcp.docs]\ncommand = 'true'\n")
	e := w.editor()
	hello := sdk.InitializeRequest{ProtocolVersion: sdk.ProtocolVersionNumber}
	hello.ClientCapabilities.Auth.Terminal = true
	offered, err := e.conn.Initialize(t.Context(), hello)
	if err != nil {
		t.Fatal(err)
	}
	method := offered.AuthMethods[0].Terminal
	contains(t, "the method for older editors", string(method.Meta["terminal-auth"]), filepath.Base(binary)+`"`, `["acp","--setup"]`)
	_, err = e.conn.Authenticate(t.Context(), sdk.AuthenticateRequest{MethodId: method.Id})
	for _, err := range []error{err, e.open(w.Dir)} {
		if codeOf(err) != -32000 {
			t.Fatalf("with no key the error is %v, want the code -32000", err)
		}
	}
	term := w.terminal(append([]string{"acp"}, method.Args...)...)
	term.Expect("API key for anthropic")
	term.Type(" made-up-7d1e4b90c2 \r")
	term.Expect("API key for openai")
	term.Type("\r")
	term.Expect("newer and cheaper")
	term.Type("\r")
	if err := term.cmd.Wait(); err != nil {
		t.Fatalf("the set-up ended with %v:\n%s", err, term.Text())
	}
	const file = ".config/bungyo/config.toml"
	contains(t, "the settings", w.At(w.Home).Read(file), `providers.anthropic.key = "made-up-7d1e4b90c2"`, `pair = "anthropic"`, "[mcp.docs]")
	if info, err := os.Stat(w.At(w.Home).Path(file)); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the settings are %v (%v), want them for the user alone", info, err)
	}
	if err := e.open(w.Dir); err != nil {
		t.Errorf("after the set-up: %v", err)
	}
}
