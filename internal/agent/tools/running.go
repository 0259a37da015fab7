package tools

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"bungyo/internal/agent"
	"bungyo/internal/base/text"
	"bungyo/internal/event"
	"bungyo/internal/repo/check"
	"bungyo/internal/sandbox"
)

const sharedPortsNote = "\n[Other programs on this machine use the same ports. If one is taken, use another.]"

// shareRefusal adds to a refusal how the user can open the page without it.
func shareRefusal(origin event.Origin, err error) error {
	err = agent.Refusal(origin, err)
	if mistake, ok := errors.AsType[agent.Mistake](err); ok {
		return mistake + " After this run, the user can open work that has not landed with `bungyo try -- COMMAND`."
	}
	return err
}

// boxNotes tells a model of the rest of the box in which its command has printed output.
func boxNotes(ran sandbox.Result, output string, logs *Logs) string {
	var notes strings.Builder
	if ran.Stopped != "" {
		fmt.Fprintf(&notes, "\n[All that was running has been stopped, because %s.]", ran.Stopped)
	}
	if strings.TrimSpace(ran.Background) != "" {
		var log check.Log
		_, _ = io.WriteString(&log, ran.Background) // it never fails
		fmt.Fprintf(&notes, "\n[From the background:]\n%s", strings.TrimSpace(logs.Output(&log, false, OutputLimit/2)))
	}
	var running []string
	listens := false
	for _, p := range ran.Running {
		words := []string{fmt.Sprintf("pid %d `%s`", p.ID, shortLine(p.Line))}
		if len(p.Listens) > 0 {
			words = append(words, "listening on")
			listens = true
		}
		for _, address := range p.Listens[:min(len(p.Listens), 5)] {
			words = append(words, address.String())
		}
		running = append(running, strings.Join(words, " "))
	}
	if len(running) > 0 {
		notes.WriteString(agent.StillRunning + text.List(running, 8) + "]")
	} else if ran.WasBusy && ran.Stopped == "" {
		notes.WriteString("\n[Nothing is running any more.]")
	}
	if len(ran.Pages) > 0 {
		fmt.Fprintf(&notes, "\n[The user can open %s, until they stop it or leave bungyo.]", strings.Join(ran.Pages, ", "))
	}
	concernsPorts := listens || saysPortIsTaken(output+ran.Background)
	if ran.SharesPorts && concernsPorts {
		notes.WriteString(sharedPortsNote)
	}
	return notes.String()
}

func saysPortIsTaken(output string) bool {
	return text.ContainsAny(output, "already in use", "EADDRINUSE")
}

// shortLine cuts between words, since part of a secret would not be redacted.
func shortLine(line string) string {
	const most = 120
	words := strings.Fields(line)
	size := 0
	for i, word := range words {
		if size += len(word) + 1; size > most && i > 0 {
			return strings.Join(words[:i], " ") + " …"
		}
	}
	return strings.Join(words, " ")
}
