package access

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"bungyo/internal/base/text"
	"bungyo/internal/event"
)

// A question is an act that needs a decision.
type question struct {
	kind Kind
	act  Act
	// interrupted says that it may have had its effect already, so no setting and no earlier yes covers it.
	interrupted bool
}

// requestAnswers are the answers that last until the request ends.
type requestAnswers struct {
	// entries count as the settings' own. exact are approved word for word.
	entries []Grant
	exact   []event.Need
	denials []denial
	// repositoryAsked says that the entries of the repository's files have been put to the user.
	repositoryAsked bool
}

type denial struct {
	event.Denied
	arguments string
}

// covers reports whether a denial also answers this question. A no to a repeat says nothing of other arguments.
func (d denial) covers(q question) bool {
	if d.Interrupted && d.arguments != q.act.Arguments {
		return false
	}
	return d.Access == q.act.Access && d.Subject == q.act.Subject
}

// Allowed implements [event.Approver]. It reads the lasting answers each time, so that one which is taken back ends at once.
func (g *Gate) Allowed(access event.Access) []string {
	kind, known := KindOf(access)
	if !known {
		return nil
	}
	var entries []string
	if kind.impliedBy != "" {
		entries = g.Allowed(kind.impliedBy)
	}
	if g.options.Isolated && !kind.inEvaluation {
		return entries
	}
	entries = append(entries, g.options.Settings[access]...)
	lasting, _ := g.options.Answers.Read() // a file that cannot be read allows nothing, and each run warns of it
	for _, answer := range lasting {
		if !answer.Void && answer.Allowed && answer.Access == access {
			entries = append(entries, answer.Entry)
		}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, grant := range g.request.entries {
		if grant.Access == access {
			entries = append(entries, grant.Entry)
		}
	}
	return entries
}

// approve decides a question, by asking if it must, and returns the form in which the act may go ahead.
func (g *Gate) approve(ctx context.Context, q question) (form string, err error) {
	if v, err := g.decided(q); v.allowed || err != nil {
		return v.form, err
	}
	if err := g.turn.Acquire(ctx, 1); err != nil {
		return "", err
	}
	defer g.turn.Release(1)
	v, err := g.decided(q)
	if v.allowed || err != nil {
		return v.form, err
	}
	if !g.CanAsk() {
		return "", g.deny(q, v.missing, false)
	}
	prompt := q.kind.prompt(q.act.Need, v.missing)
	if q.interrupted {
		prompt.Text = "This may repeat what was interrupted, and that may have had its effect already. " + prompt.Text
	}
	decision, err := g.options.Ask(ctx, prompt)
	switch {
	case err != nil:
		return "", err
	case !decision.Yes:
		return "", g.deny(q, v.missing, true)
	case decision.Always && prompt.Always != "":
		err = g.options.Answers.Keep(true, grants(q.act.Access, v.missing)...)
	case !q.act.SingleUse && !q.interrupted:
		g.allowInRequest(q, v.missing)
	}
	return q.act.Subject, err // the user has read these very words
}

// decided returns what is known of a question without asking. The error is an earlier denial.
func (g *Gate) decided(q question) (verdict, error) {
	var v verdict
	if !q.interrupted {
		v = q.kind.judge(q.act.Subject, g.Allowed(q.act.Access))
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, d := range g.request.denials {
		if d.covers(q) {
			return verdict{}, &d.Denied
		}
	}
	if !q.interrupted && slices.Contains(g.request.exact, q.act.Need) {
		return verdict{allowed: true, form: q.act.Subject}, nil
	}
	return v, nil
}

func (g *Gate) allowInRequest(q question, entries []string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if q.kind.wordForWord || len(entries) == 0 {
		g.request.exact = append(g.request.exact, q.act.Need)
		return
	}
	g.request.entries = append(g.request.entries, grants(q.act.Access, entries)...)
}

func (g *Gate) deny(q question, missing []string, declined bool) error {
	denied := event.Denied{Access: q.act.Access, Subject: q.act.Subject, Declined: declined, Interrupted: q.interrupted}
	if q.kind.doing != "" {
		denied.What = fmt.Sprintf(q.kind.doing, q.act.Subject)
	}
	if !g.options.Isolated {
		denied.Flag = q.kind.flagAllowing(g.options.Settings, missing)
		denied.Hint = q.kind.noEntry
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.request.denials = append(g.request.denials, denial{denied, q.act.Arguments})
	return &denied
}

// EndRequest forgets the request's answers, and returns what was denied in it.
func (g *Gate) EndRequest() (denied []event.Denied) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, d := range g.request.denials {
		denied = append(denied, d.Denied)
	}
	g.request = requestAnswers{}
	return denied
}

// Summary says in a few words what the orchestrator may use without asking, apart from these kinds. It may be "".
func (g *Gate) Summary(except ...event.Access) string {
	const most = 20
	var allowed []string
	for _, kind := range Kinds() {
		entries := g.Allowed(kind.Setting)
		switch {
		case len(entries) == 0, kind.summary == "", slices.Contains(except, kind.Setting):
		case kind.IsToggle():
			allowed = append(allowed, kind.summary)
		default:
			allowed = append(allowed, kind.summary+" "+text.List(entries, most))
		}
	}
	if len(allowed) == 0 {
		return ""
	}
	return "Allowed: " + strings.Join(allowed, "; ") + "."
}
