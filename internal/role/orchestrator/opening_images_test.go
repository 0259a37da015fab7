package orchestrator

import (
	"testing"

	"bungyo/internal/event"
)

func TestADigestKeepsTheLatestImages(t *testing.T) {
	past := []event.Message{
		{From: event.User, Images: make([]event.Image, 1)},
		{From: event.User, Images: make([]event.Image, 2)},
		{Text: "I see."},
	}
	got := withLatestImages([]event.Message{{Text: "Now fix it."}}, past)
	if len(got) != 2 || len(got[1].Images) != 2 {
		t.Errorf("the opening is %+v; want it to end with the two latest images", got)
	}
	if got := withLatestImages([]event.Message{{From: event.User, Images: make([]event.Image, 1)}}, past); len(got) != 1 {
		t.Errorf("an opening with its own image became %+v", got)
	}
}
