package session

import (
	"context"
	"crypto/sha256"
	"fmt"

	"bungyo/internal/event"
	"bungyo/internal/repo/page"
	"bungyo/internal/repo/source"
	"bungyo/internal/store"
)

// readPage is the [source.Scheme] of URLs. A page is kept in the record and fetched once for each request, so that
// the lines that one model cites are those that another is shown.
func (s *Session) readPage(ctx context.Context, text string) ([]source.Excerpt, error) {
	if s.options.Isolation != nil {
		return nil, fmt.Errorf("%s: pages cannot be read in an evaluation", text)
	}
	requests, err := recorded[event.Request](s.history(), store.Filter{})
	if err != nil {
		return nil, err
	}
	var messages []string
	for _, request := range requests {
		if !request.Relayed {
			messages = append(messages, event.Typed(request.Text)) // a command's text may be the repository's
		}
	}
	ref, typed, err := page.ParseRef(text, messages)
	if err != nil {
		return nil, err
	}
	key := fmt.Sprintf("page/%d/%.16x", len(requests), sha256.Sum256([]byte(ref.Path)))
	content, err, _ := s.fetching.Do(key, func() (any, error) { return s.keptPage(ctx, key, ref.Path, typed) })
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", ref.Path, err)
	}
	return source.Lines(ref, content.(string))
}

func (s *Session) keptPage(ctx context.Context, key, address string, typed bool) (string, error) {
	content, err := event.Restore[string](s.history(), key)
	if content != "" || err != nil {
		return content, err
	}
	if !typed {
		if err := s.gate.Approve(ctx, event.Need{Access: event.AccessHost, Subject: address, Filtered: true}); err != nil {
			return "", err
		}
	}
	content, err = page.Fetcher{Approver: s.gate, Proxy: s.shell.Sandbox.Proxy}.Fetch(ctx, address, typed)
	if err != nil {
		return "", err
	}
	content = s.secrets.Redact(content)
	if s.ID() == "" { // a client may read before there is a record
		return content, nil
	}
	return content, s.stream.emit(event.Save(key, content))
}
