package anthropic

import (
	"cmp"
	"context"
	"errors"
	"strings"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"

	"bungyo/internal/llm"
	"bungyo/internal/llm/adapter"
)

// streamer returns the carrier that streams, and shows the request's listeners what arrives.
func (c *Client) streamer(req llm.Request) sender {
	return func(ctx context.Context, p sdk.BetaMessageNewParams) (outcome, error) {
		stream := c.messages.NewStreaming(ctx, p)
		defer stream.Close()
		out := outcome{inputs: map[int][]byte{}}
		var written strings.Builder
		var err error
		tool, blockStart := "", 0 // of the block under way, which begins at that offset in written
		for err == nil && stream.Next() {
			ev := stream.Current()
			if err = out.Accumulate(ev); err == nil && ev.Type == "message_stop" && out.StopReason != "" {
				return out, nil
			}
			if ev.Type == "message_delta" {
				out.finalUsage = ev.Usage.RawJSON()
			}
			if ev.Type == "content_block_start" {
				tool = ev.ContentBlock.Name
				blockStart = written.Len()
			}
			written.WriteString(ev.Delta.Text + ev.Delta.Thinking + ev.Delta.PartialJSON)
			if part := ev.Delta.PartialJSON; part != "" {
				out.inputs[int(ev.Index)] = append(out.inputs[int(ev.Index)], part...)
			}
			if ev.Delta.Text != "" && req.OnText != nil {
				req.OnText(ev.Delta.Text)
			}
			isNote := ev.Delta.Thinking != "" && req.Has(llm.ProgressNotes) // reasoning then has no text
			if isNote || ev.Delta.PartialJSON != "" {
				req.Draft(tool, written.String()[blockStart:])
			}
		}
		out.estimated = out.StopReason == ""
		if out.estimated {
			out.Usage.OutputTokens = max(out.Usage.OutputTokens, int64(llm.EstimateTokens(written.String())))
		}
		if failed, ok := errors.AsType[*sdk.Error](stream.Err()); ok {
			return out, adapter.ParseFailure(failed.RawJSON())
		}
		return out, cmp.Or(err, stream.Err(), adapter.ErrEndedEarly)
	}
}
