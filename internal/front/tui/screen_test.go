package tui

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"bungyo/internal/event"
	"bungyo/internal/store"
)

func TestOutputLongerThanTheScreenIsPrintedOnceAndInOrder(t *testing.T) {
	var answer strings.Builder
	for i := range 60 {
		fmt.Fprintf(&answer, "Paragraph %d.\n\n", i)
	}
	more := make(chan struct{})
	s := show(t, &fake{script: func(_ context.Context, f *fake, _ Input) {
		half := answer.String()[:answer.Len()/2]
		f.emit(orchestrator, event.Delta{Text: half})
		<-more
		f.emit(orchestrator, event.Delta{Text: answer.String()[len(half):]}, event.Answer{Text: answer.String()})
	}})
	s.Type("go\r")
	s.Expect("Paragraph 0.", "Paragraph 29.")
	close(more)
	s.Expect("done", ready)
	s.ExpectCaret("› ")
	want := "› go\n\n● " + strings.ReplaceAll(answer.String(), "\nP", "\n  P") + "  done"
	got := s.Text()
	if !strings.Contains(got, want) {
		t.Errorf("the paragraphs are not each printed once, in order:\n%s", got)
	}
	if n := strings.Count(got, "───\n"); n != 1 {
		t.Errorf("%d input rules on the screen, want 1:\n%s", n, got)
	}
	if strings.Contains(got, "interrupt") {
		t.Errorf("an old live line is still on the screen:\n%s", got)
	}
}

func TestResetWithdrawsStreamedText(t *testing.T) {
	more := make(chan struct{})
	s := show(t, &fake{script: func(_ context.Context, f *fake, _ Input) {
		f.emit(orchestrator, event.Delta{Text: "A **false** start"})
		<-more
		f.emit(orchestrator, event.Delta{Reset: true}, event.Delta{Text: "Right."}, event.Answer{Text: "Right."})
	}})
	s.Type("go\r")
	s.Expect("● A false start")
	close(more)
	s.Expect("› go\n\n● Right.\n\n  done")
}

func TestLiveLinesAndStatusSayWhoWhatAndHowMuch(t *testing.T) {
	s := show(t, &fake{script: holding(func(f *fake) {
		f.spend(orchestrator, new(0.25))
		f.emit(
			d1,
			event.Progress{State: event.Working},
			event.Checks{Round: 2, Results: []event.Check{{Passed: true}, {}}},
			event.Step{Text: "editing a.go"},
		)
		f.spend(d1, new(0.5))
		f.emit(event.Origin{Role: event.Scout}, event.Step{Text: "searching"})
		f.spend(event.Origin{Role: event.Scout}, nil)
	})})
	s.Type("go\r")
	s.Expect("d1 editing a.go · round 2 ✓ ✗", "s · $0.50", "scout searching", "cost unknown",
		"orchestrator $0.25 · implementer $0.50 · scout unknown", "$0.75 of $5.00")
}

func TestAPlanIsShownWholeAndEnterCarriesItOut(t *testing.T) {
	s := show(t, &fake{plans: true, script: func(_ context.Context, f *fake, in Input) {
		f.emit(d1, event.Brief{Spec: strings.Repeat("- a step\n", 30) + "- the last step", Planned: in.Text != ""})
	}})
	s.Type("/plan retry\r")
	s.Expect("• the last step", "Press enter to carry out")
	s.Type("\r")
	s.expectCalls("open|plan|run retry|run")
	s.Until("the end of plan mode", func() bool { return !strings.Contains(s.Text(), "plan mode") })
}

func TestJapaneseInputKeepsTheCursorAtTheCaret(t *testing.T) {
	s := show(t, &fake{})
	s.Type("日本語の入力")
	s.ExpectCaret("› 日本語の入力")
	s.Type("\x7f")
	s.ExpectCaret("› 日本語の入")
	s.Type("\x1b[D")
	s.ExpectCaret("› 日本語の")
	s.Type("\x1b[C")
	s.Paste("一行目\r\n二行目\r\n三行目")
	s.ExpectCaret("  三行目")
	s.Type("\r")
	s.expectCalls("open|run 日本語の入一行目\n二行目\n三行目")
}

func TestALongPasteIsFoldedAndSentAsItCame(t *testing.T) {
	s := show(t, &fake{})
	code := "!x\n" + strings.Repeat("\tif x {}\n", 20000) + "end"
	s.Paste(code)
	s.ExpectCaret("› [paste 1: 20002 lines]")
	s.Type("\r")
	s.expectCalls("open|run " + code)
}

func TestHistoryReachesIntoPastRunsAndKeepsTheDraft(t *testing.T) {
	s := show(t, &fake{asked: []string{"from yesterday"}})
	s.Type("one\ntwo\\\rthree\r")
	s.expectCalls("open|run one\ntwo\nthree")
	s.Type("draft\x1b[A")
	s.ExpectCaret("  three")
	s.Type("\x1b[A\x1b[A\x1b[A")
	s.ExpectCaret("› from yesterday")
	s.Type("\x1b[B\x1b[B")
	s.ExpectCaret("› draft")
}

func TestEscInterruptsAndEnterGoesOn(t *testing.T) {
	s := show(t, &fake{script: holding(func(*fake) {})})
	s.Type("go\r")
	s.Expect("esc to interrupt")
	s.Type("half a thought")
	s.Expect("half a thought")
	s.Type("\x1b")
	s.Expect("■ interrupted")
	s.ExpectCaret("› half a thought")
	s.Type("\x03")
	s.Expect("Press enter to go on")
	s.Type("\r")
	s.expectCalls("open|run go|run")
}

func TestARequestInterruptedBeforeItIsOnRecordComesBack(t *testing.T) {
	s := show(t, &fake{recordsNothing: true, script: holding(func(*fake) {})})
	s.Type("my request\r")
	s.Expect("esc to interrupt")
	s.Type("\x1b")
	s.Expect("■ interrupted")
	s.ExpectCaret("› my request")
}

func TestACommandThatIsStoredWithItsTextDoesNotComeBack(t *testing.T) {
	m := newTestModel(t)
	m.unrecorded = "/greet Ann"
	m.observe(event.Origin{}.From(event.NewSaid("/greet Ann" + event.CommandHeading + "Greet Ann warmly.")))
	if m.unrecorded != "" {
		t.Errorf("an interrupt would put %q back in the input, though it is on record", m.unrecorded)
	}
}

func TestTheLiveLineLeavesABaselineThatHasEnded(t *testing.T) {
	thinking := event.Step{Kind: event.Thinking, Text: "thinking"}
	baseline := event.Step{Kind: event.Executing, Text: "trying make before any edit"}
	command := event.Step{Kind: event.Executing, Text: "running ls"}
	for want, bodies := range map[string][]event.Body{
		thinking.Text: {thinking, baseline, event.Checks{}},
		command.Text:  {thinking, baseline, event.Usage{}, command, event.Checks{}},
	} {
		var a activity
		for _, body := range bodies {
			a.observe(d1.From(body))
		}
		if got := a.find(d1.Delegation).step; got != want {
			t.Errorf("after %v the step is %q, want %q", bodies, got, want)
		}
	}
}

func TestTheFrameFitsAnyWindow(t *testing.T) {
	m := newTestModel(t)
	m.job = &job{}
	m.observe(d1.From(event.Step{Text: "editing"}))
	m.observe(orchestrator.From(event.Delta{Text: longAnswer}))
	m.editor.paste("日本語の入力\nand more")
	for _, width := range []int{1, 2, 5, 20, 60, 300} {
		for _, height := range []int{1, 3, 8, 50} {
			m.Update(tea.WindowSizeMsg{Width: width, Height: height})
			m.Update(tickMsg{})
			if w, h := lipgloss.Size(m.View().Content); w > width || h > height {
				t.Errorf("a frame of %d×%d in a window of %d×%d", w, h, width, height)
			}
		}
	}
}

func TestASteerThatComesTooLateBeginsTheNextRun(t *testing.T) {
	end := make(chan struct{})
	s := show(t, &fake{script: func(context.Context, *fake, Input) { <-end }})
	s.Type("go\r")
	s.Expect("› go\n")
	s.Type("and the docs\r")
	s.Expect("↳ and the docs")
	close(end)
	s.expectCalls("open|run go|run and the docs")
}

func asking(p event.Prompt) func(context.Context, *fake, Input) {
	return func(ctx context.Context, f *fake, _ Input) {
		if p.Kind == event.AskQuestion {
			f.emit(orchestrator, event.Question{Text: p.Text})
		}
		decision, err := f.ask(ctx, p)
		f.emit(event.Origin{}, event.Notice{Text: fmt.Sprintf("{%t %s %v} %v", decision.Yes, decision.Text, decision.BudgetUSD, err)})
	}
}

func TestPromptsAreAnsweredInPlace(t *testing.T) {
	const menu = "Press a number"
	network := event.Prompt{Kind: event.AskAccess, Origin: d1, Detail: "npm install"}
	budget := event.Prompt{Kind: event.AskBudget, BudgetUSD: 10}
	land := event.Prompt{Kind: event.AskLand, Origin: d1, Detail: "a.go\n+new"}
	for _, tt := range []struct {
		name   string
		prompt event.Prompt
		dialog []string // what to wait for and what to type, in turns
		want   string
	}{
		{"full-width digit", network, []string{"$ npm install", "", menu, "１"}, "{true  0}"},
		{"full-width yes", network, []string{menu, "ｙ"}, "{true  0}"},
		{"full-width no", event.Prompt{Kind: event.AskAccess}, []string{menu, "Ｎ"}, "{false  0}"},
		{"enter alone chooses nothing", network, []string{menu, "\r\r2"}, "{false  0}"},
		{"arrows", network, []string{menu, "\x1b[B\r"}, "{true  0}"},
		{"esc interrupts", network, []string{menu, "\x1b"}, "context canceled"},
		{"the budget on offer", budget, []string{"Raise the budget to $10.00?", "", menu, "y"}, "{true  10}"},
		{"another budget", budget, []string{menu, "3", "Type the new", "2\r", "above $5.00", "０．５\r"}, "{true  20.5}"},
		{"a reason not to land", land, []string{"+ new", "", menu, "3", "Type what", "too long\r"}, "{false too long 0}"},
		{"a reason to refuse access", network, []string{menu, "3", "Type what", "use the cache\r"}, "{false use the cache 0}"},
		{"a reason not to spend more", budget, []string{menu, "4", "Type what", "do less\r"}, "{false do less 0}"},
		{"a question", event.Prompt{Kind: event.AskQuestion, Text: "Which **path**?"}, []string{"? Which path?", "", "Type your answer", "/v2\r"}, "{true /v2 0}"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			s := show(t, &fake{script: asking(tt.prompt)})
			s.Type("go\r")
			for i := 0; i < len(tt.dialog); i += 2 {
				s.Expect(tt.dialog[i])
				s.Type(tt.dialog[i+1])
			}
			s.Expect(tt.want)
		})
	}
}

func TestKeysTypedAheadDoNotAnswerAPrompt(t *testing.T) {
	s := show(t, &fake{script: asking(event.Prompt{Kind: event.AskAccess, Detail: "curl"})})
	s.Type("go\ry")
	s.Expect("1. Yes")
	s.Type("y1")
	s.ExpectCaret("› yy1")
	s.Type("\x1b[B\x1b[B\r")
	s.Expect("{false  0}")
	s.ExpectCaret("› yy1")
}

func TestAQuestionSetsTheDraftAsideAndGivesItBack(t *testing.T) {
	s := show(t, &fake{script: asking(event.Prompt{Kind: event.AskQuestion, Text: "Which?"})})
	s.Type("go\rmy draft")
	s.Expect("Type your answer")
	s.Type("that\r")
	s.Expect("{true that 0}")
	s.ExpectCaret("› my draft")
}

func TestCommands(t *testing.T) {
	for _, tt := range []struct{ keys, screen, calls string }{
		{"/help\r", "/commit [message]", "open"},
		{"/cost\r", "Nothing has been spent", "open"},
		{"/di\r", "1 - old\n    1 + new", "open"},
		{"/show d9\r", "no delegation d9", "open"},
		{"／ｕｎｄｏ　ｄ２\r", "", "open|undo d2"},
		{"/commit Fix it\r", "committed 0123456789", "open|commit Fix it"},
		{"/compact\r", "compacted", "open|compact"},
		{"/model im\tx/y\r", "a/big", "open|model implementer x/y"},
		{"/model opus:max\rimp\r", "a/big", "open|model implementer anthropic/claude-opus-5-6:max"},
		{"/undo \t\r", "/undo d2", "open|undo d2"},
		{"/undo \r", "/undo", "open|undo"},
		{"/plan retry\r", "plan mode", "open|plan|run retry"},
		{"\x1b[Z", "plan mode", "open|plan"},
		{"/new\r", "A new session", "open|open|close"},
		{"/resume busy\r", "another bungyo has that session", "open"},
		{"/comit\r", "did you mean /commit?", "open"},
		{"/moedl\r/compact\r", "compacted", "open|compact"},
		{"/new x\r/compact\r", "takes nothing after it", "open|compact"},
		{"!\r/compact\r", "put a shell command", "open|compact"},
		{" /review is slow\r", "done", "open|run  /review is slow"},
		{" /tmp is full\r", "done", "open|run /tmp is full"},
		{"/etc/hosts is wrong\r", "done", "open|run /etc/hosts is wrong"},
		{"!printf 'a\\033[31mb\\r\\n'; exit 3\r", "  ab\n", "open"},
		{"!exit 3\r", "exit status 3", "open"},
		{"!seq 100000\r", "97950 lines not shown\n  99951", "open"},
	} {
		t.Run(tt.keys, func(t *testing.T) {
			s := show(t, &fake{})
			s.Type(tt.keys)
			s.Expect(tt.screen)
			s.expectCalls(tt.calls)
		})
	}
}

func TestEscStopsAShellCommandThatIgnoresTermination(t *testing.T) {
	s := show(t, &fake{})
	s.Type("!trap '' TERM; echo st''arted; sleep 600 & wait\r")
	s.Expect("started")
	s.Type("\x1b")
	s.Expect("■ interrupted")
}

func TestPathCompletion(t *testing.T) {
	s := show(t, &fake{files: []string{"a/parser.go", "docs/設計 メモ.md"}})
	s.Type("see @pars")
	s.Expect("❯ a/parser.go")
	s.Type("\rと@設計")
	s.Expect("❯ docs/設計 メモ.md")
	s.Type("\t\r")
	s.expectCalls(`open|run see @a/parser.go と@"docs/設計 メモ.md"`)
}

func TestThePickerLinesUpAndResumes(t *testing.T) {
	day := time.Date(2026, 3, 4, 5, 6, 0, 0, time.Local)
	s := show(t, &fake{
		past: []store.Info{
			{ID: "a", Title: "日本語の題名がとても長くて一行には収まらない場合", Updated: day, Status: event.Done, CostUSD: new(0.5)},
			{ID: "b", Title: "retry", Updated: day, Status: event.Interrupted},
		},
		stored: []event.Event{orchestrator.From(event.Request{Text: "retry"}), orchestrator.From(event.Answer{Text: "Earlier words."})},
	})
	s.Type("/resume\r")
	s.Expect("❯ 日本語の題名がとて…  Mar  4 05:06  done          $0.50\n  retry                Mar  4 05:06  interrupted unknown")
	s.Type("ＲＥ\r")
	s.Expect("Resumed session b", "● Earlier words.", "Press enter to go on")
}

func TestNoControlSequenceGetsThrough(t *testing.T) {
	const evil = "\x1b]0;x\a\x1b[8m\u009b\u202e &#27;[8m &#x1b;]0;x&#7; &rlm; [a](http://x.test/&#27;) `&#27;[8m`"
	files := []event.FileChange{{Path: evil}}
	s := show(t, &fake{files: []string{evil}, script: func(ctx context.Context, f *fake, _ Input) {
		f.emit(event.Origin{Delegation: evil},
			event.Brief{Spec: evil, Writes: []string{evil}, Planned: true}, event.Brief{Spec: evil, NoChecks: evil},
			event.Checks{Round: 1, Results: []event.Check{{Command: evil, Summary: evil}}}, event.Diff{Text: evil, Files: files},
			event.Progress{State: event.Stuck, Detail: evil}, event.Undone{Files: files}, event.Notice{Text: evil},
			event.Review{Findings: []event.Finding{{ID: evil, File: evil, Problem: evil, Severity: evil, Evidence: evil}}},
			event.Answer{Text: evil}, event.Step{Text: evil}, event.Delta{Text: evil})
		asking(event.Prompt{Kind: event.AskAccess, Text: evil, Detail: evil})(ctx, f, Input{})
	}})
	s.Paste("go\u202e")
	s.Type("\r")
	s.Expect("Press a number")
	s.Type("n")
	s.Expect(ready)
	s.Type("@")
	s.Expect("❯ ␛")
	for _, sequence := range []string{"\x1b]0;", "\x1b]8;", "\x1b[8m", "\a", "\u009b", "\u202e", "\u200f"} {
		if strings.Contains(strings.Replace(s.Raw(), ansi.RequestBackgroundColor, "", 1), sequence) {
			t.Errorf("%q reached the terminal", sequence)
		}
	}
}

func TestNoColorLeavesNoColour(t *testing.T) {
	s := show(t, &fake{script: holding(func(f *fake) {
		f.emit(d1, event.Diff{Text: "+new"}, event.Answer{Text: "`x`\n```go\nfunc f() {}\n```"}, event.Step{Text: "editing"})
	})}, "NO_COLOR=yes")
	s.Type("go\r")
	s.Expect("+ new", "func f", "editing")
	if colour := regexp.MustCompile(`\x1b\[([\d;]*;)?([349][0-7]|[34]8)[;m]`).FindString(s.Raw()); colour != "" {
		t.Errorf("wrote %q", colour)
	}
}

func TestLeavingInterruptsTheRunAndPrintsTheBill(t *testing.T) {
	s := show(t, &fake{script: holding(func(f *fake) { f.spend(orchestrator, new(0.25)) })})
	s.Type("go\r")
	s.Expect("orchestrator $0.25")
	s.Type("\x04")
	if err := s.wait(); err != nil {
		t.Fatal(err)
	}
	s.Expect("■ interrupted", "bungyo resume s1")
	s.expectCalls("open|run go|close")
}

func TestTheScoutsTimeAndCostAreItsOwn(t *testing.T) {
	m := newTestModel(t)
	scout := event.Origin{Role: event.Scout}
	at := func(second int64, e event.Event) {
		e.Time = time.Unix(second, 0)
		m.observe(e)
	}
	at(0, scout.From(event.Step{Text: "searching"}))
	at(2, scout.From(event.Usage{CostUSD: new(0.25)}))
	at(3, orchestrator.From(event.ToolUse{Kind: event.Reading, Title: "reading a.go"}))
	at(50, orchestrator.From(event.Step{Text: "thinking"}))
	if got, want := bare(m.out.rows), "· orchestrator read a.go\n· scout explored · 2s · $0.25"; !strings.HasSuffix(got, want) {
		t.Errorf("the rows are %q, want them to end with %q", got, want)
	}
}

func TestAPromptThatOpensLeavesThePickerItsChoices(t *testing.T) {
	m := newTestModel(t)
	m.editor.history = []string{"an earlier request"}
	m.Update(tea.KeyPressMsg{Code: 'r', Mod: tea.ModCtrl})
	m.prompt = &prompt{Prompt: event.Prompt{Kind: event.AskAccess}}
	m.out.rows = nil
	m.lastKey = time.Time{}
	m.openPrompt()
	if got := bare(m.footer(80)); !m.prompting() || !strings.Contains(got, "an earlier request") {
		t.Errorf("the prompt is open: %t; the footer is %q", m.prompting(), got)
	}
}
