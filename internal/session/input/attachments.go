package input

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bungyo/internal/agent/tools"
	"bungyo/internal/base/text"
	"bungyo/internal/event"
	"bungyo/internal/repo/source"
	"bungyo/internal/secret"
)

// An Attacher finds the files and images that a message names.
type Attacher struct {
	// Root is the top of the checkout, Subdir the user's directory within it, and Home what ~ stands for.
	Root, Subdir, Home string
	// ImageDir keeps the attached images.
	ImageDir string
	// Checkout has the files that any text may name. Anywhere also has those outside, which only the user may name.
	Checkout, Anywhere *source.Files
	Withheld           *secret.Paths
	Redact             func(string) string
	// Relayed says that messages may be in somebody else's words.
	Relayed bool
}

// Check refuses a message that names a file which the user must first correct.
func (a Attacher) Check(ctx context.Context, input Input) error {
	if a.Relayed { // its author is not here to correct it
		return nil
	}
	input.Text = event.Typed(input.Text)
	if mistakes := a.findNamed(ctx, input).mistakes; len(mistakes) > 0 {
		return errors.New(strings.Join(mistakes, "\n") + "\nTo name a file without attaching it, leave out the @.")
	}
	return nil
}

// Attach adds to the input all that its words name, and cuts the attachments to share room bytes.
// The notices say what is attached, and what is not.
func (a Attacher) Attach(ctx context.Context, input Input, room int) (Input, []event.Event) {
	const mostFaults = 5
	found := a.findNamed(ctx, input)
	names := found.imageNames
	input.Images = append(input.Images, found.images...)
	input.Refs = found.refs
	input.Attachments = slices.Concat(input.Attachments, found.outside)
	var warnings []string
	for i := range input.Images {
		if err := a.keepImage(&input.Images[i]); err != nil {
			warnings = append(warnings, "only the orchestrator can see an image that could not be saved: "+err.Error())
		}
	}
	for i := range input.Attachments {
		limit := min(tools.FileLimit, room/len(input.Attachments))
		warnings = append(warnings, a.fit(&input.Attachments[i], limit)...)
		names = append(names, input.Attachments[i].Name)
	}
	if faults := slices.Concat(found.mistakes, found.warnings); len(faults) > 0 {
		warnings = append(warnings, text.List(faults, mostFaults))
	}
	var notices []event.Event
	if names = append(names, found.refs...); len(names) > 0 {
		notices = append(notices, event.Origin{}.From(event.Notice{Text: "attached " + strings.Join(names, ", ")}))
	}
	for _, warning := range warnings {
		notices = append(notices, event.Warning(warning))
	}
	return input, notices
}

// fit clears a file of secrets and cuts it to limit bytes. The warnings say what the models will lack.
func (a Attacher) fit(file *event.Attachment, limit int) (warnings []string) {
	file.Text = a.Redact(strings.ToValidUTF8(file.Text, "\uFFFD")) // before it is cut, which could split a secret
	if size := len(file.Text); size > limit {
		gap := fmt.Sprintf("\n[%d bytes are left out here]\n", size-limit)
		file.Text = text.Head(file.Text, limit/4) + gap + text.Tail(file.Text, limit-limit/4)
		warnings = append(warnings, fmt.Sprintf("%s is %d KB, so the models get only %d KB, from its start and its end",
			file.Name, size>>10, limit>>10))
	}
	if strings.Contains(file.Text, "\uFFFD") {
		warnings = append(warnings, file.Name+" is not all UTF-8, so some of its characters are lost; convert it with iconv")
	}
	return warnings
}
