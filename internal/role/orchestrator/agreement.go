package orchestrator

import (
	"slices"
	"strings"

	"bungyo/internal/event"
)

// maxAgreement is in bytes, for languages that put no spaces between words.
const maxAgreement = 32

// onlyAgrees reports whether the new request is up to three words in reply to a proposal, such as "go ahead", which gives a
// scout nothing to look for. The last answer is taken for a proposal if it changed nothing, or ended with a question.
func (o *Orchestrator) onlyAgrees(earlier [][]event.Event) bool {
	words := o.state.Opening
	bringsMore := len(words.Refs)+len(words.Attachments)+len(words.Images) > 0
	if len(earlier) == 0 || !mayBeAgreement(words.Text) || bringsMore {
		return false
	}
	last := earlier[len(earlier)-1]
	mayHaveAgreed := func(e event.Event) bool {
		request, ok := e.Body.(event.Request)
		return ok && mayBeAgreement(request.Text)
	}
	if len(earlier) > 1 && slices.ContainsFunc(last, mayHaveAgreed) { // this user writes short requests
		return false
	}
	asks := func(e event.Event) bool {
		answer, _ := e.Body.(event.Answer)
		return answer.Final && isQuestion(answer.Text)
	}
	return !slices.ContainsFunc(last, startsDelegation) || slices.ContainsFunc(last, asks)
}

func mayBeAgreement(words string) bool {
	return len(words) <= maxAgreement && len(strings.Fields(words)) <= 3 && !isQuestion(words)
}

func isQuestion(words string) bool { return strings.TrimRight(words, "?？؟") != words }
