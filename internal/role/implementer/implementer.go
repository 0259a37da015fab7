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
	//go:embed codex.md
	codexClosingRules string
)

// A mode is how an implementer works under a delegation's policy.
type mode struct {
	prompt string
	// codexRules stand in for the tools that Codex lacks.
	codexRules string
	// hasAuthor says that someone wrote a brief, and can answer questions and disputes.
	// Without one, the implementer answers the user itself.
	hasAuthor bool
	// maxIdleTurns bounds the turns with no edit.
	maxIdleTurns int
}

func modeOf(policy delegation.Policy) mode {
	if policy.Reviewed {
		return mode{prompt: briefedPrompt, codexRules: codexClosingRules, hasAuthor: true, maxIdleTurns: 20}
	}
	return mode{prompt: soloPrompt, maxIdleTurns: 40} // with no pack, it has more to read first
}

// outcome reads an implementer's last message.
func (m mode) outcome(text string) delegation.Outcome {
	if !m.hasAuthor {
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
