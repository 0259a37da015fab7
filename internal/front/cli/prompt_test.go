package cli

import (
	"context"
	"os"
	"testing"
	"time"

	"bungyo/internal/event"
)

func TestAWithdrawnPromptLeavesTheNextAnswer(t *testing.T) {
	terminal, keyboard, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	withdrawn, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if _, err := readAnswer(withdrawn, terminal); err == nil {
		t.Error("the withdrawn prompt returned no error")
	}
	if _, err := keyboard.WriteString("Y\n"); err != nil {
		t.Fatal(err)
	}
	keyboard.Close()
	for _, want := range []string{"Y", ""} {
		if answer, err := readAnswer(t.Context(), terminal); answer != want || err != nil {
			t.Errorf("the answer is %q (%v), want %q", answer, err, want)
		}
	}
}

func TestAnAnswerIsReadAsPeopleTypeIt(t *testing.T) {
	for line, want := range map[string]event.Decision{
		"y":            {Yes: true},
		"YES":          {Yes: true},
		"Ｙ":            {Yes: true},
		"No":           {},
		"":             {},
		"a":            {}, // it was not offered
		"Use a Branch": {Text: "Use a Branch"},
	} {
		if got := decisionOf(event.Prompt{}, line); got != want {
			t.Errorf("decisionOf(%q) = %+v, want %+v", line, got, want)
		}
	}
}
