package orchestrator

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"bungyo/internal/base/lazy"
	"bungyo/internal/base/text"
	"bungyo/internal/delegation"
	"bungyo/internal/event"
)

// unfixed returns the findings that reviews let through in work that the user now has.
func unfixed(work []delegation.Summary) (notes []event.Finding) {
	for _, s := range work {
		if s.State == event.StateLanded || s.State == event.StateSaved {
			notes = append(notes, s.Notes...)
		}
	}
	return notes
}

// withNotes ends an answer with the findings that were left unfixed.
func withNotes(answer string, notes []event.Finding) string {
	if len(notes) == 0 {
		return answer
	}
	lines := []string{answer, "", "Left unfixed from the review:"}
	for _, f := range notes {
		line := placed(f)
		if f.Evidence != "" {
			line += " (not reproduced)"
		}
		lines = append(lines, "- "+line)
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// placed returns a finding's problem, after its place if it has one.
func placed(f event.Finding) string {
	if f.File == "" {
		return f.Problem
	}
	return f.Place() + ": " + f.Problem
}

// findingsAnswer numbers the findings on the user's own work, so that they can refer to one.
func findingsAnswer(findings []event.Finding, leftOut int) string {
	lines := []string{fmt.Sprintf("The review has %s, %d blocking.", text.Count(len(findings), "finding"), event.Blocking(findings)), ""}
	if leftOut > 0 {
		lines[0] += fmt.Sprintf(" It left out %s.", text.Count(leftOut, "changed path"))
	}
	for i, f := range findings {
		outcome, verdict := "Note", "Not reproduced"
		if f.Blocks {
			outcome, verdict = "Blocks", "Reproduced"
		}
		line := fmt.Sprintf("%d. %s (%s, %s confidence) %s: %s", i+1, outcome, f.Severity, f.Confidence, f.Place(), f.Problem)
		if f.Evidence != "" {
			line += "\n" + verdict + ": " + f.Evidence
		}
		lines = append(lines, strings.ReplaceAll(line, "\n", "\n   "))
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// fixRequest is recorded as the user's words, so it quotes nothing that a model wrote.
const fixRequest = `Fix every finding of that review that blocks. End your answer with the numbers of those now fixed, as in "Fixed: 1, 3".`

// fixedLine matches the line that [fixRequest] asks for, with any emphasis. It must hold nothing but numbers.
var fixedLine = lazy.Regexp(`(?m)(?:^|[.。]\s*)[*_\x60]*fixed[*_]*:((?:[\d,、#f*_\x60 ]|and)+)[.。]?\s*$`)

// notSaidFixed returns the findings on the user's own work whose numbers the answer does not list as fixed.
func notSaidFixed(findings []event.Finding, answer string) (standing []event.Finding) {
	var fixed []string
	for _, line := range fixedLine().FindAllStringSubmatch(text.Plain(answer), -1) {
		fixed = strings.FieldsFunc(line[1], func(r rune) bool { return !unicode.IsDigit(r) })
	}
	for i, f := range findings {
		if !slices.Contains(fixed, strconv.Itoa(i+1)) {
			standing = append(standing, f)
		}
	}
	return standing
}

// withoutReview says why the user's work, which has no pages or too many, gets no findings.
func withoutReview(work delegation.UserWork) event.Result {
	switch {
	case len(work.Pages) > 0:
		return event.Result{Status: event.Failed, Reason: fmt.Sprintf("the diff fills %d pages, and a review takes at most %d; "+
			"give a nearer BASE, or commit or ignore what needs no review", len(work.Pages), delegation.MaxPages)}
	case len(work.LeftOut) > 0:
		return event.Result{Status: event.Failed, Reason: "none of the changed files can be shown to a model; review them yourself"}
	}
	return event.Result{Status: event.Done, Reason: "nothing to review; for committed work, name an earlier BASE, such as main or HEAD~1"}
}
