// Package implementer is the role that writes the code.
//
// It has two kinds of [delegation.Worker]: a model in bungyo's own loop, and the Codex CLI.
package implementer

import (
	_ "embed"
	"strings"

	"bungyo/internal/base/lazy"
	"bungyo/internal/delegation"
)

var (
	//go:embed implementer.md
	briefedPrompt string
	//go:embed solo.md
	soloPrompt string
)

// promptFor returns the implementer's prompt. Work that is not reviewed has no brief, so nobody answers questions and disputes.
func promptFor(job *delegation.Job) string {
	if job.Policy.Reviewed {
		return briefedPrompt
	}
	return soloPrompt
}

// outcomeOf reads an implementer's last message.
func outcomeOf(job *delegation.Job, text string) delegation.Outcome {
	if !job.Policy.Reviewed {
		return delegation.Outcome{Text: text}
	}
	return delegation.Outcome{Text: text, Questions: closingQuestions(text)}
}

var (
	questionsHeading = lazy.Regexp(`(?m)^[#*_ \t]*(?:QUESTIONS?\b|Questions?[*_ \t]*(?:[:：]|$))[*_:： \t]*`)
	noQuestions      = lazy.Regexp(
		`(?i)^(none|n/a|nothing|no( open| further| more)?( questions?)?|なし|特になし|ありません)($|[.。;,)\n]| [—–-] | at this| for now| remain)`,
	)
)

// closingQuestions returns the QUESTIONS section that ends a message, or "".
func closingQuestions(text string) string {
	headings := questionsHeading().FindAllStringIndex(text, -1)
	if len(headings) == 0 {
		return ""
	}
	questions := strings.TrimSpace(text[headings[len(headings)-1][1]:])
	bare := strings.Trim(questions, "-*_()[]（）•—. \t\r\n")
	saysNone := noQuestions().MatchString(bare) && !strings.ContainsAny(bare, "?？")
	if bare == "" || saysNone {
		return ""
	}
	return questions
}
