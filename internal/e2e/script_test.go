package e2e

import (
	"encoding/json"
	"fmt"

	"bungyo/internal/event"
	"bungyo/internal/fakellm"
	"bungyo/internal/testkit/testrepo"
)

// greeter is a project whose check fails until greeting.txt says hello.
func greeter() testrepo.Files {
	return testrepo.Files{
		"greeting.txt": "goodbye\n",
		"check.sh":     "grep -qx hello greeting.txt || { echo \"FAIL: the greeting is $(head -n 1 greeting.txt)\"; exit 1; }\n",
	}
}

// greetBrief asks for the change that the greeter needs.
func greetBrief() event.Brief {
	return event.Brief{
		Spec: "Make the greeting hello.", Files: []string{"greeting.txt"}, Writes: []string{"greeting.txt"},
		Acceptance: []event.Acceptance{{Command: "sh check.sh"}},
	}
}

// greeting is the cast that makes that change with no trouble.
func greeting() fakellm.Cast {
	return fakellm.Cast{
		Orchestrator: fakellm.Script(implement(greetBrief()), accept("d1")),
		Implementer:  fakellm.Script(replace("greeting.txt", "goodbye", "hello"), done),
	}
}

const reply = "The change is made."

var done = fakellm.Say("Done.")

func use[A any](tool string, args A) fakellm.Turn {
	input, err := json.Marshal(args)
	if err != nil {
		panic(err)
	}
	return fakellm.Use(tool, string(input))
}

func implement(b event.Brief) fakellm.Turn { return use("implement", b) }

func implementWithNext(b event.Brief, next string) fakellm.Turn {
	b.Next = next
	return implement(b)
}

// revise amends the first delegation.
func revise(spec string) fakellm.Turn {
	return use("revise", map[string]string{"id": "d1", "spec": spec})
}

func discard(id string) fakellm.Turn { return use("discard", map[string]string{"id": id}) }

func shell(command string) fakellm.Turn { return use("run", map[string]string{"command": command}) }

func read(refs ...string) fakellm.Turn { return use("read", map[string][]string{"files": refs}) }

func ask(question string) fakellm.Turn { return use("ask", map[string]string{"question": question}) }

type verdict struct {
	ID       string          `json:"id"`
	Findings []event.Finding `json:"findings"`
	Confirm  bool            `json:"confirm,omitempty"`
	Reply    string          `json:"reply,omitempty"`
}

// review raises findings, and has the reply ready in case none of them blocks.
func review(id string, findings ...event.Finding) fakellm.Turn {
	return use("review", verdict{ID: id, Findings: append([]event.Finding{}, findings...), Reply: reply})
}

func accept(id string) fakellm.Turn { return review(id) }

func finding(severity, confidence, problem string) event.Finding {
	return event.Finding{File: "greeting.txt", Line: 1, Severity: severity, Confidence: confidence, Problem: problem}
}

// replace patches one line of a file.
func replace(path, old, line string) fakellm.Turn {
	return fakellm.Patch(fmt.Sprintf("*** Begin Patch\n*** Update File: %s\n@@\n-%s\n+%s\n*** End Patch\n", path, old, line))
}

// create patches in a file of one line.
func create(path, line string) fakellm.Turn {
	return fakellm.Patch(fmt.Sprintf("*** Begin Patch\n*** Add File: %s\n+%s\n*** End Patch\n", path, line))
}

// together makes the calls of several turns in one.
func together(turns ...fakellm.Turn) (turn fakellm.Turn) {
	for _, t := range turns {
		turn.Calls = append(turn.Calls, t.Calls...)
	}
	return turn
}

// after runs do when the turn is asked for, before it is played.
func after(do func(), turn fakellm.Turn) fakellm.Turn {
	turn.Before = func(*fakellm.Request) { do() }
	return turn
}
