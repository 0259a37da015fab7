package input

import (
	"reflect"
	"strings"
	"testing"

	"bungyo/internal/repo/source"
	"bungyo/internal/role/orchestrator"
)

var skills = []source.Skill{
	{Name: "fix", ForUser: true, Body: "Fix issue $1."},
	{Name: "review", ForUser: true, Body: "My own review."},
	{Name: "直す", ForUser: true, Body: "直して。"},
	{Name: "lore", ForModel: true},
}

// A user has those skills and a plan mode. Any other use of it as a Target panics.
type user struct {
	Target
	plan bool
}

func (*user) CustomCommands() []Command { return CustomCommands(skills) }
func (u *user) Planning() bool          { return u.plan }
func (u *user) SetPlan(on bool)         { u.plan = on }

func TestParse(t *testing.T) {
	for _, tt := range []struct {
		line, name, arg string
		waits           bool
	}{
		{"/commit  Fix it ", "/commit", "Fix it", true},
		{"／ＵＮＤＯ　d2", "/undo", "d2", true},
		{"/exit", "/quit", "", false},
		{"/plan", "/plan", "", false},
		{"/plan retry", "/plan", "retry", true},
		{"/FIX 12", "/fix", "12", true},
		{"/直す これ", "/直す", "これ", true},
		{"/init briefly", "/init", "briefly", true},
		{" /quit is slow", "", "", false},
		{"/etc/hosts is wrong", "", "", false},
	} {
		call, err := Parse(Input{Text: tt.line}, &user{})
		if err != nil || call.Name != tt.name || call.Arg != tt.arg || call.MustWait() != tt.waits {
			t.Errorf("Parse(%q) = %q %q, waits %t, error %v; want %q %q, waits %t",
				tt.line, call.Name, call.Arg, call.MustWait(), err, tt.name, tt.arg, tt.waits)
		}
	}
}

func TestParseSaysWhatIsWrong(t *testing.T) {
	for line, want := range map[string]string{
		"/comit":    "did you mean /commit?",
		"/zzzzzzzz": "see /help",
		"/lore":     "there is no command /lore",
		"/cost now": "/cost takes nothing after it",
	} {
		if _, err := Parse(Input{Text: line}, &user{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%q): error %v, want one with %q", line, err, want)
		}
	}
}

func TestEachCommandHasOneWayToBeCarriedOut(t *testing.T) {
	for _, c := range append(Commands(), CustomCommands(skills)...) {
		ways := 0
		for _, set := range []bool{c.Action != NoAction, c.request != nil, c.run != nil} {
			if set {
				ways++
			}
		}
		if ways != 1 {
			t.Errorf("%s has %d of Action, request and run, want 1", c.Name, ways)
		}
	}
}

func TestAsRequest(t *testing.T) {
	for line, want := range map[string]Input{
		"/review":                {Review: &orchestrator.ReviewRequest{}},
		"/review --fix main":     {Review: &orchestrator.ReviewRequest{Base: "main", Fix: true}},
		"/review hot--fix":       {Review: &orchestrator.ReviewRequest{Base: "hot--fix"}},
		"/my:review main":        {Command: "/my:review"},
		"/init":                  {Command: Init},
		" /review is slow":       {},
		"/commit hooks are slow": {},
		"/cost is wrong":         {},
		"/tmp is full":           {},
	} {
		want.Text = line
		if got := AsRequest(Input{Text: line}, &user{}); !reflect.DeepEqual(got, want) {
			t.Errorf("AsRequest(%q) = %+v with the review %+v, want %+v with %+v", line, got, got.Review, want, want.Review)
		}
	}
}

func TestPlan(t *testing.T) {
	for _, tt := range []struct {
		line          string
		before, after bool
		send          *Input
	}{
		{"/plan", false, true, nil},
		{"/plan", true, false, nil},
		{"/plan retry", true, true, &Input{Text: "retry"}},
		{"/plan /fix 12", false, true, &Input{Text: "/fix 12", Command: "/fix"}},
	} {
		u := &user{plan: tt.before}
		call, _ := Parse(Input{Text: tt.line}, u)
		got, err := call.Do(t.Context(), u)
		if want := (Result{Plan: &tt.after, Send: tt.send}); err != nil || u.plan != tt.after || !reflect.DeepEqual(got, want) {
			t.Errorf("%q from %t: plan mode %t, sends %+v, error %v; want %t, %+v", tt.line, tt.before, u.plan, got.Send, err, tt.after, tt.send)
		}
	}
}

func TestExpand(t *testing.T) {
	in := AsRequest(Input{Text: "/fix 12"}, &user{})
	if got, _, err := Expand(in, skills, nil); err != nil || !strings.HasSuffix(got.Text, "Fix issue 12.") {
		t.Errorf("Expand gave %q, %v; want the command's text with its argument", got.Text, err)
	}
	if _, _, err := Expand(in, nil, nil); err == nil || !strings.Contains(err.Error(), "/fix is gone") {
		t.Errorf("Expand of a deleted command: error %v, want one that says so", err)
	}
}
