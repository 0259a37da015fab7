package anthropic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptrace"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"

	"bungyo/internal/event"
	"bungyo/internal/llm"
	"bungyo/internal/llm/adapter"
)

const (
	firstPollGap, longestPollGap = 500 * time.Millisecond, 30 * time.Second
	// outageLimit is how long polling goes on while every poll fails.
	outageLimit = 30 * time.Minute
	// createGrace lets a batch's id arrive after an interrupt: it is paid for either way.
	createGrace = 3 * time.Second
	// A tag names a batch's request, and stands for the batch until its id is on record. It holds the time of sending.
	tagFormat = "turn-%d-%x"
	// clockSlack is how far from that time the provider may date the batch.
	clockSlack = 5 * time.Minute
)

// A batchRun sends one request as a batch of one. A refusal or rejected thinking takes a further batch, so
// [llm.Request.Pending] lists them all, and a resumed run collects each of them in turn.
type batchRun struct {
	client    *Client
	onPending func(id string, sent bool) error
	ids       []string
	collected int
}

func (c *Client) sendBatched(ctx context.Context, req llm.Request) (llm.Reply, error) {
	req.Cheap = true
	run := &batchRun{client: c, onPending: req.OnPending, ids: strings.Fields(req.Pending)}
	reply, err := c.askWithFallback(ctx, req, run.send)
	if err == nil {
		if reply.Message.Text != "" && req.OnText != nil {
			req.OnText(reply.Message.Text)
		}
		return reply, nil
	}
	err = adapter.Explain(ctx, c.endpoint, req.Model, err)
	explained, failed := errors.AsType[*llm.Error](err)
	if !failed || run.collected < len(run.ids) {
		reply.Usage = nil // the run that collects the remaining batches reports this usage
		if failed {
			explained.Pending = true
		}
	}
	return reply, err
}

func (b *batchRun) send(ctx context.Context, p sdk.BetaMessageNewParams) (outcome, error) {
	if err := b.findUnrecorded(ctx); err != nil {
		return outcome{}, err
	}
	if b.collected == len(b.ids) {
		if err := b.create(ctx, p); err != nil {
			return outcome{}, err
		}
	}
	id := b.ids[b.collected]
	response, err := b.await(ctx, id)
	if err != nil && !adapter.IsNotFound(err) {
		return outcome{}, err
	}
	b.collected++
	result := response.Result
	if result.Type == "succeeded" {
		return outcome{BetaMessage: result.Message, tier: event.Batch}, nil
	}
	if result.Type == "errored" {
		return outcome{}, adapter.ParseFailure(result.Error.RawJSON())
	}
	return outcome{}, &adapter.Failure{Message: fmt.Sprintf("batch %s ended with no answer (%s)", id, cmp.Or(result.Type, "lost"))}
}

func (b *batchRun) create(ctx context.Context, p sdk.BetaMessageNewParams) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	tag := fmt.Sprintf(tagFormat, time.Now().Unix(), rand.Uint64())
	if err := b.record(tag, false); err != nil {
		return b.failure("a batch could not be recorded: %v", err)
	}
	graceful, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(createGrace, cancel) })()

	var written atomic.Bool
	trace := &httptrace.ClientTrace{WroteHeaders: func() { written.Store(true) }}
	batches := b.client.messages.Batches
	batch, err := batches.New(httptrace.WithClientTrace(graceful, trace), sdk.BetaMessageBatchNewParams{
		Betas: p.Betas,
		Requests: []sdk.BetaMessageBatchNewParamsRequest{{
			CustomID: tag, Params: param.Override[sdk.BetaMessageBatchNewParamsRequestParams](p),
		}},
	})
	if written.Load() && isUnanswered(err) {
		b.ids = append(b.ids, tag) // it may have arrived, so the next attempt looks for it first
	}
	if adapter.IsNotFound(err) {
		return b.failure("this address does not serve Message Batches; run without --batch")
	} else if err != nil {
		return err
	}
	if err := b.record(batch.ID, true); err != nil {
		_, _ = batches.Cancel(graceful, batch.ID, sdk.BetaMessageBatchCancelParams{}) // if this fails, nobody reads its result
		return b.failure("batch %s was cancelled because it could not be recorded: %v", batch.ID, err)
	}
	b.ids = append(b.ids, batch.ID)
	return nil
}

// isUnanswered reports whether a request failed with no word from the provider itself.
func isUnanswered(err error) bool {
	if _, hasStatus := errors.AsType[*adapter.Failure](err); hasStatus {
		return adapter.HasStatus(err, http.StatusBadGateway, http.StatusGatewayTimeout)
	}
	return err != nil
}

func (b *batchRun) failure(format string, args ...any) error {
	return &llm.Error{Fault: llm.Invalid, Message: b.client.endpoint.Name + ": " + fmt.Sprintf(format, args...)}
}

// record has the caller store the batches so far, and one more.
func (b *batchRun) record(last string, sent bool) error {
	if b.onPending == nil {
		return nil
	}
	return b.onPending(strings.Join(append(b.ids, last), " "), sent)
}

// findUnrecorded replaces a tag, which a kill or a lost answer has left as the next batch, with that batch's id. It drops the tag if
// nothing was sent. Only a batch's result shows its tag, so it waits for each batch of about that time, the nearest first.
func (b *batchRun) findUnrecorded(ctx context.Context) error {
	if b.collected == len(b.ids) {
		return nil
	}
	tag := b.ids[b.collected]
	var seconds int64
	if fields, _ := fmt.Sscanf(tag, tagFormat, &seconds, new(uint64)); fields < 2 {
		return nil
	}
	sent := time.Unix(seconds, 0)
	distance := func(batch sdk.BetaMessageBatch) time.Duration { return batch.CreatedAt.Sub(sent).Abs() }
	var near []sdk.BetaMessageBatch
	list := b.client.messages.Batches.ListAutoPaging(ctx, sdk.BetaMessageBatchListParams{Limit: sdk.Int(1000)}) // the newest first
	for list.Next() && sent.Sub(list.Current().CreatedAt) < clockSlack {
		n := list.Current().RequestCounts
		if distance(list.Current()) < clockSlack && n.Processing+n.Succeeded+n.Errored+n.Canceled+n.Expired == 1 {
			near = append(near, list.Current())
		}
	}
	if err := list.Err(); err != nil && !adapter.IsNotFound(err) {
		return err
	}
	slices.SortFunc(near, func(x, y sdk.BetaMessageBatch) int { return cmp.Compare(distance(x), distance(y)) })
	for _, batch := range near {
		response, err := b.await(ctx, batch.ID)
		if response.CustomID == tag {
			b.ids[b.collected] = batch.ID
			return nil
		}
		if err != nil && !adapter.IsNotFound(err) {
			return err
		}
	}
	b.ids = b.ids[:b.collected]
	return nil
}

// await polls until the batch has ended, and retries after transient failures.
func (b *batchRun) await(ctx context.Context, id string) (sdk.BetaMessageBatchIndividualResponse, error) {
	lastHeard := time.Now()
	for gap := firstPollGap; ; gap = min(gap*3/2, longestPollGap) {
		result, ended, err := b.poll(ctx, id)
		if err == nil {
			lastHeard = time.Now()
		}
		wait := gap
		if failed, ok := errors.AsType[*llm.Error](adapter.Explain(ctx, b.client.endpoint, "", err)); ok &&
			failed.Fault == llm.Transient && time.Since(lastHeard) < outageLimit {
			wait = max(wait, failed.RetryAfter)
		} else if err != nil || ended {
			return result, err
		}
		if err := llm.Sleep(ctx, wait); err != nil {
			return result, err
		}
	}
}

// poll fetches the result, if there is one yet. It asks the endpoint, and not
// the batch's results_url, which could send the key elsewhere.
func (b *batchRun) poll(ctx context.Context, id string) (result sdk.BetaMessageBatchIndividualResponse, ended bool, err error) {
	batches := b.client.messages.Batches
	batch, err := batches.Get(ctx, id, sdk.BetaMessageBatchGetParams{})
	if err != nil || batch.ProcessingStatus != "ended" {
		return result, false, err
	}
	results := batches.ResultsStreaming(ctx, id, sdk.BetaMessageBatchResultsParams{})
	defer results.Close()
	if !results.Next() {
		return result, false, cmp.Or(results.Err(), adapter.ErrEndedEarly)
	}
	return results.Current(), true, nil
}
