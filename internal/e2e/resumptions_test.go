package e2e

import (
	"fmt"
	"maps"
	"path/filepath"
	"strings"

	"bungyo/internal/event"
	"bungyo/internal/fakellm"
	"bungyo/internal/testkit/testrepo"
)

// saysFixed ends the answer to a request to fix the one finding of a review.
const saysFixed = "\nFixed: 1"

// frozenParts is how many files a landing that was cut short adds.
const frozenParts = 40

// removed stands for a file that a change deletes.
const removed = "<removed>"

func turns(all ...fakellm.Turn) []fakellm.Turn { return all }

// A resumption is how a frozen session goes on to its end.
type resumption struct {
	// status is what `sessions` says at first, and shows what `show --full` says.
	status string
	shows  []string
	// title is the session's first request, if that is not "make the change".
	title string
	// args follow `resume`.
	args []string
	// lead, worker and reviewer are the turns of the orchestrator, the implementer and a review of the
	// user's own work. All must be needed.
	lead, worker, reviewer []fakellm.Turn
	// leadSees and workerSees must be in what those roles are sent.
	leadSees, workerSees []string
	// lands is what the resumed session changes, in d1 unless delegation names another.
	delegation string
	lands      testrepo.Files
	// also, if set, makes further checks after the resume.
	also func(*world)
}

// frozenSpec is the brief of most frozen sessions.
const frozenSpec = "Make the greeting hello."

// nextRequest is the resumption of a session whose first request has ended.
func nextRequest(status string, shows ...string) resumption {
	return resumption{
		status: status, shows: append(shows, frozenSpec, "+hello"), args: []string{"now renew a"},
		lead:     turns(implement(renew("a.txt")), accept("d2")),
		worker:   turns(replace("a.txt", "old", "new"), done),
		leadSees: []string{"make the change", "now renew a"},
		lands:    testrepo.Files{"a.txt": "new\n"}, delegation: "d2",
	}
}

// format1Resumptions has the states that were frozen in format 1.
func format1Resumptions() map[string]resumption {
	hello := testrepo.Files{"greeting.txt": "hello\n"}
	greet := turns(replace("greeting.txt", "goodbye", "hello"), done)
	finishGreeting := turns(replace("greeting.txt", "hi", "hello"), done)
	approve := accept("d1")
	withParts := maps.Clone(hello)
	for i := range frozenParts {
		withParts[fmt.Sprint("parts/", i+1)] = "part\n"
	}
	cutShortLanding := resumption{status: "interrupted", shows: []string{frozenSpec, "+hello"}, lands: withParts}

	return map[string]resumption{
		"working": {
			status: "interrupted", shows: []string{frozenSpec},
			lead: turns(approve), worker: finishGreeting, workerSees: []string{frozenSpec}, lands: hello,
		},
		"checking": {
			status: "interrupted", shows: []string{frozenSpec},
			lead: turns(approve), leadSees: []string{"+hello"}, lands: hello,
		},
		"review": {
			status: "interrupted", shows: []string{frozenSpec, "sh check.sh", "+hello"},
			lead: turns(approve), leadSees: []string{"+hello"}, lands: hello,
		},
		"review-paged": {
			status: "interrupted", shows: []string{frozenSpec, "big.txt"},
			lead: turns(approve, approve, approve, approve), leadSees: []string{"page 1 of 3", "+hello"},
			lands: testrepo.Files{"greeting.txt": "hello\n", "big.txt": strings.Repeat("a line of the big file\n", 12000)},
		},
		"review-flagged": {
			status: "interrupted", shows: []string{frozenSpec, "test_app.py"},
			lead:  turns(approve, use("review", verdict{ID: "d1", Findings: []event.Finding{}, Confirm: true, Reply: reply})),
			lands: testrepo.Files{"greeting.txt": "hello\n", "test_app.py": removed},
		},
		"sent-back": {
			status: "interrupted", shows: []string{frozenSpec, "Say there."},
			lead: turns(approve), leadSees: []string{"+there"},
			// The first claim to be done must be refused, because the finding is still open.
			worker:     turns(done, replace("greeting.txt", "hello", "hello\n+there"), done),
			workerSees: []string{"Say there.", "no finding is disputed"},
			lands:      testrepo.Files{"greeting.txt": "hello\nthere\n"},
		},
		"questions": {
			status: "interrupted", shows: []string{frozenSpec, "Which word?"},
			lead: turns(revise("The usual word."), approve), leadSees: []string{"Which word?"},
			worker: finishGreeting, workerSees: []string{"The usual word."}, lands: hello,
		},
		"stuck": {
			status: "failed", shows: []string{frozenSpec, "stuck"}, args: []string{"try again"},
			lead:   turns(revise("Not hi."), approve),
			worker: finishGreeting, workerSees: []string{"Not hi."}, lands: hello,
		},
		"setup-fault": {
			status: "question", shows: []string{frozenSpec, "no-such-runner"}, args: []string{"with check.sh"},
			lead:   turns(fakellm.Use("revise", `{"id": "d1", "spec": "", "acceptance": [{"command": "sh check.sh"}]}`), approve),
			worker: greet, leadSees: []string{"with check.sh"}, lands: hello,
		},
		"conflict": {
			status: "question", shows: []string{frozenSpec, "conflict"}, args: []string{"both"},
			lead:       turns(revise("Keep both."), approve),
			workerSees: []string{"conflict markers"},
			// The first claim to be done must be refused, because the markers are still there.
			worker: turns(done, shell("grep -x -e hello -e mine greeting.txt > t; mv t greeting.txt"), done),
			lands:  testrepo.Files{"greeting.txt": "hello\nmine\n"},
		},
		"landing-before":   cutShortLanding,
		"landing-swapping": cutShortLanding,
		"landing-after":    cutShortLanding,
		"landed":           nextRequest("done", "landed"),
		"discarded":        nextRequest("failed", "discarded"),
		"undone":           nextRequest("done", "undone"),
		"asked": {
			status: "question", args: []string{"the usual word"},
			lead: turns(implement(greetBrief()), approve), leadSees: []string{"make the change", "the usual word"},
			worker: greet, lands: hello,
		},
		"out-of-budget": {
			status: "budget", shows: []string{frozenSpec, "gpt-5.6-terra"}, args: []string{"--budget", "5"},
			lead: turns(approve), worker: finishGreeting, lands: hello,
		},
		"plan":  {status: "done", lead: turns(approve), worker: greet, workerSees: []string{frozenSpec}, lands: hello},
		"batch": {status: "interrupted", lead: turns(approve), worker: greet, workerSees: []string{frozenSpec}, lands: hello},
		"compacted": {
			status: "interrupted", shows: []string{frozenSpec, "+hello"},
			lead: turns(approve, approve), leadSees: []string{"make the change", "+hello"}, lands: hello,
		},
	}
}

// format2Resumptions has those states again, and more.
func format2Resumptions() map[string]resumption {
	hello := testrepo.Files{"greeting.txt": "hello\n"}
	greet := turns(replace("greeting.txt", "goodbye", "hello"), done)
	approve := accept("d1")
	briefAndApprove := turns(implement(greetBrief()), approve)
	const fault = "It must say hello."
	approveAsFixed := use("review", verdict{ID: "d1", Findings: []event.Finding{}, Reply: reply + saysFixed})
	migratedOnce := func(w *world) { w.holds(filepath.Join(w.Home, "migrations"), "ran\n") }

	all := format1Resumptions()
	paged := all["review-paged"] // format 2 knows which pages have been shown
	paged.lead = turns(approve, approve)
	paged.leadSees = []string{"page 3 of 3"}
	maps.Copy(all, map[string]resumption{
		"review-paged": paged,
		"resolving": {
			status: "interrupted", shows: []string{frozenSpec, "Keep both."},
			lead: turns(approve), workerSees: []string{"conflict markers"},
			// The first claim to be done must be refused, because the markers are still there.
			worker: turns(done, shell("grep -x -e hello -e mine greeting.txt > t; mv t greeting.txt"), done),
			lands:  testrepo.Files{"greeting.txt": "hello\nmine\n"},
		},
		"merging": {
			status: "interrupted", shows: []string{"Keep both sides."},
			lead: turns(approve), worker: turns(keepBoth, done),
			lands: testrepo.Files{"list.txt": "topic\nmain\n" + middle + "topic's end\nmain's end\n"},
		},
		"committed": nextRequest("done", "landed"),
		"stronger": {
			status: "interrupted", shows: []string{frozenSpec, "The usual word."},
			lead: turns(approve), worker: turns(replace("greeting.txt", "hi", "hello"), done), lands: hello,
			also: func(w *world) { contains(w.t, "the implementer's model", w.requests(implementer)[0].Model, "terra") },
		},
		"disputed": {
			status: "interrupted", shows: []string{frozenSpec, "No newline."},
			lead: turns(approve), leadSees: []string{"wc -l prints 1"}, lands: hello,
		},
		"held": {
			status: "interrupted",
			lead:   briefAndApprove, worker: greet, lands: hello,
			also: func(w *world) {
				contains(w.t, "the first turn", w.told(orchestrator, 0), "make the change", "mind the docs")
			},
		},
		"held-batch": { // the batch's brief waits until the model has those words
			status: "interrupted",
			lead:   briefAndApprove, worker: greet, lands: hello,
			also: func(w *world) { contains(w.t, "the first turn", w.told(orchestrator, 0), "mind the docs") },
		},
		"next": {
			status: "interrupted", shows: []string{frozenSpec, "+hello"},
			lead: turns(approve), leadSees: []string{"+hello"}, lands: hello,
			also: func(w *world) {
				contains(w.t, "the review", string(w.requests(orchestrator)[0].Body), "then renew a.txt")
			},
		},
		"own-review": {
			status: "done", title: "/review", shows: []string{"+goodbye", fault}, args: []string{"fix it"},
			lead: briefAndApprove, leadSees: []string{fault, "fix it"}, worker: greet, lands: hello,
		},
		"own-review-cut": {
			status: "interrupted", title: "/review", shows: []string{"+goodbye"},
			reviewer: turns(raise(finding("major", "high", fault))),
			lead:     turns(implement(greetBrief()), approveAsFixed), leadSees: []string{fault}, worker: greet, lands: hello,
		},
		"own-review-fixing": {
			status: "interrupted", title: "/review", shows: []string{frozenSpec},
			lead: turns(approveAsFixed), leadSees: []string{fault}, worker: greet, lands: hello,
		},
		"outside-killed": {
			status: "interrupted", args: []string{"--allow-commands", migrate},
			lead: briefAndApprove, leadSees: []string{"interrupted"}, worker: greet, lands: hello, also: migratedOnce,
		},
		"outside-done": {
			status: "interrupted", args: []string{"--allow-commands", migrate},
			lead: briefAndApprove, leadSees: []string{"migrated"}, worker: greet, lands: hello, also: migratedOnce,
		},
		"approved": {status: "interrupted", shows: []string{frozenSpec, "+hello"}, args: []string{"--confirm=false"}, lands: hello},
	})
	return all
}

// format3Resumptions has the states of format 2, and more.
func format3Resumptions() map[string]resumption {
	all := format2Resumptions()
	all["redone"] = nextRequest("done", "landed")
	all["excused"] = resumption{
		status: "interrupted", shows: []string{frozenSpec, "TestClock"},
		lead: turns(accept("d1"), confirmD1), leadSees: []string{"TestClock failed before any edit", "has not landed"},
		lands: testrepo.Files{"greeting.txt": "hello\n"},
	}
	return all
}
