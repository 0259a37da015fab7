package delegation

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"bungyo/internal/agent"
	"bungyo/internal/base/text"
	"bungyo/internal/delegation/review"
	"bungyo/internal/event"
	"bungyo/internal/repo/workspace"
)

const (
	contextLines = 3
	// MaxPages bounds a diff. A longer one would cost more to review than it saved to delegate.
	MaxPages = 6
)

// show reports the next page of what the orchestrator has not seen of work that has passed its checks.
func (d *delegation) show(ctx context.Context) (*agent.Result, error) {
	r := &d.rec
	diffs, err := d.repo.Diff(ctx, r.Review.Seen, r.Tree, contextLines)
	if err != nil {
		return nil, err
	}
	unseen := workspace.Span{From: r.Review.Seen, To: r.Tree}
	if d.reproduced.span != unseen {
		if d.reproduced.generators, err = d.reproduce(ctx, diffs); err != nil {
			return nil, err
		}
		d.reproduced.span = unseen
	}
	pages, err := d.manager.pages(ctx, diffs, d.reproduced.generators)
	if err != nil {
		return nil, err
	}
	if len(pages) > MaxPages {
		return d.stuck(ctx, fmt.Sprintf("its checks pass, but its diff is too large to review (over %d KB); "+
			"split the work into smaller briefs", MaxPages*d.options.PageBytes>>10))
	}
	if err := d.examine(ctx); err != nil {
		return nil, err
	}
	digest := fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(pages, "\x00"))))
	page := r.pagesShown(digest)
	var with []event.Event
	if page == 0 {
		shown := diffEvent(unseen, diffs, pages)
		shown.FollowUp = r.Review.Seen != r.Base
		with = append(with, d.origin().From(shown))
	}
	report := pageReport(r, pages, page, r.takeRemarks())
	var pictures agent.Result
	var seen []string
	if page+1 >= len(pages) {
		pictures, seen = d.picturesToReview(ctx)
	}
	r.showed(digest, len(pages), seen)
	result := d.report("", report+pictures.Text, append(with, pictures.With...)...)
	result.Images = pictures.Images
	result.Topic = event.Topic{Page: min(page+1, len(pages)), Pages: len(pages), Unchecked: r.Attempt.excusesUntested()}
	return result, nil
}

func diffEvent(span workspace.Span, diffs []workspace.FileDiff, pages []string) event.Diff {
	shown := event.Diff{Text: strings.Join(pages, ""), Trees: span}
	for _, diff := range diffs {
		shown.Files = append(shown.Files, fileChange(diff.Change))
	}
	return shown
}

// pages writes the diffs for review.
func (m *Manager) pages(ctx context.Context, diffs []workspace.FileDiff, generators map[string]string) ([]string, error) {
	summariser := review.Summariser{
		DiffTexts: func(before, after string) (string, error) {
			return m.options.Repo.DiffTexts(ctx, before, after, contextLines)
		},
		Redact:     m.options.Runtime.Redact,
		Generators: generators,
	}
	sections, err := summariser.Sections(ctx, diffs)
	return review.Pages(sections, m.options.PageBytes), err
}

// UserWork is a change that the user made, written for review. It is part of the store's format.
type UserWork struct {
	Span  workspace.Span `json:"span"`
	Diff  event.Diff     `json:"-"`
	Paths []string       `json:"paths"`
	Pages []string       `json:"pages"`
	// LeftOut names the changed paths that the pages lack.
	LeftOut []string `json:"left_out"`
}

// UserWork returns what has changed since HEAD left base, and warns of what it leaves out.
func (m *Manager) UserWork(ctx context.Context, base string) (work UserWork, err error) {
	work.Span, work.LeftOut, err = m.options.Repo.Since(ctx, base)
	if err != nil {
		return work, err
	}
	if err := m.options.Repo.CheckDiffSize(ctx, work.Span); err != nil {
		return work, err
	}
	diffs, err := m.options.Repo.Diff(ctx, work.Span.From, work.Span.To, contextLines)
	if err != nil {
		return work, err
	}
	for _, diff := range diffs {
		work.Paths = append(work.Paths, diff.Path)
	}
	work.Pages, err = m.pages(ctx, diffs, nil)
	work.Diff = diffEvent(work.Span, diffs, work.Pages)
	if err != nil || len(work.LeftOut) == 0 {
		return work, err
	}
	warning := "not reviewed (secret, hidden, too large or another repository): " + text.List(work.LeftOut, 20)
	return work, m.options.Runtime.Emit(event.Warning(warning))
}
