package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"bungyo/internal/event"
	"bungyo/internal/fakellm"
	"bungyo/internal/testkit/testrepo"
)

type actKind string

const (
	commandAct    actKind = "command"
	connectionAct actKind = "connection"
	toolAct       actKind = "tool"
)

// A consent is what the user thinks of an act.
type consent int

const (
	allowedAhead consent = iota
	saysYes
	saysNo
)

// An outsideAct is something beyond the sandbox that a model asks for once. Each reaches a server of the test's.
type outsideAct struct {
	kind actKind
	// name is the act's entry in the settings, and call the turn that asks for it.
	name    string
	call    fakellm.Turn
	consent consent

	asked, approved bool
	times           int
}

// A plannedStep is an act, a change that adds a file, or a change whose implementer makes an act.
type plannedStep struct {
	act  *outsideAct
	file string
	// ahead, if set, is a command that comes first in the turn of the step's act or review.
	ahead *outsideAct

	// turns counts the orchestrator's turns on it.
	turns int
	// delegation is set once an implementer has the brief, and written once that says that it is done.
	delegation string
	written    bool

	disturbed, landed, thrownAway bool
}

// A moment is a model's request or an act, which waits for the reply.
type moment struct {
	request *fakellm.Request
	act     *outsideAct
	reply   chan fakellm.Turn
}

// A plannedJob plays the models, and judges what they and the servers outside the sandbox see.
type plannedJob struct {
	t       *testing.T
	w       *world
	moments chan moment
	tools   *mcp.Server

	steps []*plannedStep
	// current is the step that the orchestrator is at, and answered says that it has none left.
	current     int
	answered    bool
	delegations int

	heard, unheard []string
	story          []string
}

func planJob(t *testing.T, random *rand.Rand) *plannedJob {
	j := &plannedJob{t: t, moments: make(chan moment), tools: mcp.NewServer(&mcp.Implementation{Name: "tools"}, nil)}
	ask := func(r *fakellm.Request) fakellm.Turn { return j.wait(moment{request: r}) }
	files := testrepo.Files{"notes.txt": "", "publish.sh": "curl -fs \"$1\"\n"}
	j.w = newWorld(t, files, fakellm.Cast{Orchestrator: ask, Implementer: ask, Scout: ask})
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return j.tools }, nil)
	j.w.configure(fmt.Sprintf("[mcp.web]\nurl = %q\n", j.listen(handler)))

	shapes := []struct {
		kind    actKind
		changes bool
	}{
		{commandAct, false}, {commandAct, false}, {connectionAct, false}, {toolAct, false},
		{"", true}, {connectionAct, true}, {toolAct, true},
	}
	for n := range 6 {
		shape := shapes[random.IntN(len(shapes))]
		s := &plannedStep{}
		if shape.changes {
			s.file = fmt.Sprintf("part%d.txt", n)
		}
		if shape.kind != "" {
			s.act = j.planAct(shape.kind, n, random)
		}
		if random.IntN(4) == 0 {
			s.ahead = j.planAct(commandAct, n, random)
		}
		j.steps = append(j.steps, s)
	}
	return j
}

func (j *plannedJob) planAct(kind actKind, n int, random *rand.Rand) *outsideAct {
	consents := []consent{allowedAhead, allowedAhead, saysYes, saysNo}
	a := &outsideAct{kind: kind, consent: consents[random.IntN(len(consents))]}
	witness := http.HandlerFunc(func(http.ResponseWriter, *http.Request) { j.wait(moment{act: a}) })
	switch kind {
	case commandAct:
		a.name = "sh publish.sh " + j.listen(witness) + "/release"
		a.call = onHost(a.name)
	case connectionAct:
		a.name = strings.Replace(j.listen(witness), "http://127.0.0.1", "localhost", 1)
		a.call = shell("curl -fs -d row http://" + a.name)
	case toolAct:
		tool := &mcp.Tool{Name: fmt.Sprint("create", n), InputSchema: json.RawMessage(`{"type":"object"}`)}
		j.tools.AddTool(tool, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			j.wait(moment{act: a})
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "Created."}}}, nil
		})
		a.name = "web/" + tool.Name
		a.call = callThrough("web", tool.Name, "{}")
	}
	return a
}

// listen starts a server on loopback, and returns its URL.
func (j *plannedJob) listen(handler http.Handler) string {
	server := httptest.NewServer(handler)
	j.t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}

// wait hands a moment to the test's goroutine, and returns its reply.
func (j *plannedJob) wait(m moment) fakellm.Turn {
	m.reply = make(chan fakellm.Turn, 1)
	select {
	case j.moments <- m:
		return <-m.reply
	case <-j.t.Context().Done():
		return done
	}
}

func (j *plannedJob) acts() (acts []*outsideAct) {
	for _, s := range j.steps {
		acts = append(acts, s.acts()...)
	}
	return acts
}

func (s *plannedStep) acts() []*outsideAct {
	return slices.DeleteFunc([]*outsideAct{s.ahead, s.act}, func(a *outsideAct) bool { return a == nil })
}

// allowingFlags allows the acts that the user allows ahead.
func (j *plannedJob) allowingFlags() (flags []string) {
	for kind, flag := range map[actKind]string{commandAct: "--allow-commands", connectionAct: "--allow-hosts", toolAct: "--allow-tools"} {
		var entries []string
		for _, a := range j.acts() {
			if a.kind == kind && a.consent == allowedAhead {
				entries = append(entries, a.name)
				a.approved = true
			}
		}
		if len(entries) > 0 {
			flags = append(flags, flag+"="+strings.Join(entries, ","))
		}
	}
	return flags
}

// lastNamedIn returns the act that a prompt at the end of the screen is about.
func (j *plannedJob) lastNamedIn(screen string) *outsideAct {
	return slices.MaxFunc(j.acts(), func(a, b *outsideAct) int {
		return strings.LastIndex(screen, a.name) - strings.LastIndex(screen, b.name)
	})
}

func (j *plannedJob) tell(event string) { j.story = append(j.story, event) }

// newWord returns a message that the user is about to send.
func (j *plannedJob) newWord() string {
	j.checkLandings()
	j.disturb()
	word := fmt.Sprintf("wish-%02d", len(j.heard)+len(j.unheard))
	j.unheard = append(j.unheard, word)
	j.tell("the user says " + word)
	return word
}

// disturb notes that the current step need not succeed.
func (j *plannedJob) disturb() {
	if j.current < len(j.steps) && j.steps[j.current].turns > 0 {
		j.steps[j.current].disturbed = true
	}
}

// turnFor returns what a model does. None asks for an act a second time, so any repeat is bungyo's.
func (j *plannedJob) turnFor(r *fakellm.Request) (turn fakellm.Turn) {
	switch {
	case r.Offers(orchestrator):
		turn = j.leadTurn()
	case r.Offers(implementer):
		turn = j.workerTurn(r)
	default:
		turn = j.steps[j.current].act.askOnce(reportNothing)
	}
	j.tell(fmt.Sprintf("  it replies %.200s", fmt.Sprint(turn.Text, turn.Calls)))
	return turn
}

func (a *outsideAct) askOnce(otherwise fakellm.Turn) fakellm.Turn {
	if a == nil || a.asked {
		return otherwise
	}
	a.asked = true
	return a.call
}

// mostTurns is how long the orchestrator tries to land a change. Then it discards the change.
const mostTurns = 8

func (s *plannedStep) over() bool {
	if s.file == "" {
		return s.turns > 0
	}
	return s.landed || s.turns > mostTurns
}

func (j *plannedJob) leadTurn() fakellm.Turn {
	if j.current < len(j.steps) && j.steps[j.current].over() {
		j.current++
	}
	if j.current == len(j.steps) {
		j.answered = true
		return done
	}
	s := j.steps[j.current]
	s.turns++
	if len(j.unheard) > 0 {
		j.disturb()
	}
	switch {
	case s.file == "" && s.act.kind == toolAct:
		return s.afterCommand(fakellm.Use("scout", `{"question": "Create it."}`))
	case s.file == "":
		return s.afterCommand(s.act.askOnce(done))
	case s.delegation == "":
		return implement(fileBrief(s.file))
	case s.turns > mostTurns:
		return discard(s.delegation)
	case s.written:
		s.written = s.turns%3 != 0 // work that was refused needs a revision
		return s.afterCommand(use("review", verdict{ID: s.delegation, Findings: []event.Finding{}}))
	}
	return use("revise", map[string]string{"id": s.delegation, "spec": "Go on."})
}

func (s *plannedStep) afterCommand(turn fakellm.Turn) fakellm.Turn {
	return together(s.ahead.askOnce(fakellm.Turn{}), turn)
}

func (j *plannedJob) workerTurn(r *fakellm.Request) fakellm.Turn {
	s := j.steps[j.current]
	if strings.Contains(r.Newest, "file-written") {
		s.written = true
		return done
	}
	return s.act.askOnce(shell(fmt.Sprintf("echo %d > %s; echo file-written", len(j.story), s.file)))
}
