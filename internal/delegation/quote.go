package delegation

import (
	"context"
	"slices"
	"strings"

	"bungyo/internal/event"
	"bungyo/internal/repo/workspace"
)

// placeQuotes gives each finding that quotes its line the line's number, so that no reviewer has to count.
// A quote that names no one place stays with the problem.
func (m *Manager) placeQuotes(ctx context.Context, tree workspace.Tree, findings []event.Finding) []event.Finding {
	findings = slices.Clone(findings)
	for i, f := range findings {
		quote := strings.TrimSpace(f.Quote)
		if quote == "" || strings.TrimSpace(f.Problem) == "" {
			continue
		}
		data, _ := m.options.Repo.ReadFile(ctx, tree, f.File) // a file that cannot be read holds no quote
		content := strings.ReplaceAll(string(data), "\r\n", "\n")
		if !strings.Contains(content, quote) { // it may have been copied with the diff's marks
			quote = strings.TrimSpace(strings.ReplaceAll("\n"+quote, "\n+", "\n"))
		}
		if before, after, found := strings.Cut(content, quote); found && !strings.Contains(after, quote) {
			findings[i].Line = strings.Count(before, "\n") + 1
		} else {
			findings[i].Problem += " At: " + quote
		}
	}
	return findings
}
