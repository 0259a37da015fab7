package provider_test

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/png"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"bungyo/internal/event"
	"bungyo/internal/fakellm"
	"bungyo/internal/llm"
	"bungyo/internal/llm/llmtest"
)

type turns = []fakellm.Turn

var wires = []llm.Wire{llm.Anthropic, llm.Responses, llm.Chat}

func onEveryWire(t *testing.T, script turns, test func(*llmtest.Talk, llm.Wire)) {
	t.Helper()
	for _, wire := range wires {
		t.Run(string(wire), func(t *testing.T) {
			llmtest.Run(t, wire, script, func(c *llmtest.Talk) { test(c, wire) })
		})
	}
}

func TestAToolLoopIsStreamedReplayedAndBilled(t *testing.T) {
	both := fakellm.Turn{Think: 300, Text: "見ます <now>", Calls: slices.Concat(llmtest.Read("a.go").Calls, llmtest.Read("b.go").Calls)}
	onEveryWire(t, turns{both, fakellm.Patch("*** Begin Patch\n\"x\"\n"), fakellm.Say("Done.")}, func(c *llmtest.Talk, wire llm.Wire) {
		var streamed []string
		c.OnText = func(delta string) { streamed = append(streamed, delta) }
		first, second, third := c.Step(), c.Step(), c.Step()

		c.Equal("streamed text", streamed, []string{"見ます ", "<now>", "Do", "ne."})
		c.Equal("text", first.Message.Text, "見ます <now>")
		c.Equal("second call", first.Message.Calls[1].Input, `{"path":"b.go"}`)
		c.Equal("patch", second.Message.Calls[0].Input, `{"input":"*** Begin Patch\n\"x\"\n"}`)
		c.Equal("author", []string{third.Message.Model, third.Message.Wire}, []string{c.Model, string(wire)})
		c.Equal("context", third.Message.ContextTokens, third.Usage[0].Prompt()+third.Usage[0].Output)
		c.Equal("turns", c.Last().Turns, 2)
		c.Equal("newest", c.Last().Newest, "result of apply_patch")
		c.BilledAsCharged(slices.Concat(first.Usage, second.Usage, third.Usage))
		if wire != llm.Chat {
			c.Equal("cache read", third.Usage[0].CacheRead, second.Usage[0].Prompt())
		}
	})
}

func TestArgumentsKeepTheirOrderInASchema(t *testing.T) {
	onEveryWire(t, turns{{}}, func(c *llmtest.Talk, _ llm.Wire) {
		c.Step()
		c.Contains("tools", c.Sent("tools"), string(c.Tools[0].Schema))
	})
}

func TestOddTurnsLeaveTheNextRequestValid(t *testing.T) {
	for name, turn := range map[string]fakellm.Turn{
		"empty":                  {},
		"blank":                  {Text: " \n"},
		"only thinking":          {Think: 50},
		"malformed arguments":    fakellm.Use("read", `{"path": "a.go`),
		"arguments in a list":    fakellm.Use("read", `["a.go"]`),
		"no arguments":           fakellm.Use("read", ``),
		"a tool that is not one": fakellm.Use("functions.read file", `{}`),
	} {
		t.Run(name, func(t *testing.T) {
			onEveryWire(t, turns{llmtest.Read("a"), turn, llmtest.Read("b"), {}}, func(c *llmtest.Talk, _ llm.Wire) {
				c.Step()
				reply := c.Step()
				if len(turn.Calls) > 0 && turn.Calls[0].Input != "" {
					c.Equal("input", reply.Message.Calls[0].Input, turn.Calls[0].Input)
				}
				c.Step()
				c.Step()
				c.Equal("turns", c.Last().Turns, 3)
			})
		})
	}
}

func TestResultsComeFirstAndAreNeverBlank(t *testing.T) {
	both := fakellm.Turn{Calls: slices.Concat(llmtest.Read("a").Calls, llmtest.Read("b").Calls)}
	onEveryWire(t, turns{both, {}}, func(c *llmtest.Talk, _ llm.Wire) {
		c.Step()
		c.Messages[3].Text = ""
		c.Messages[3].IsError = true
		c.Messages = slices.Insert(c.Messages, 3, event.Message{From: event.User, Text: "Stop."})
		c.Step()
		c.Equal("newest", c.Last().Newest, "result of read\n(no output)\nStop.")
	})
}

func dot(t *testing.T) []event.Image {
	t.Helper()
	var data bytes.Buffer
	if err := png.Encode(&data, image.NewGray(image.Rect(0, 0, 1, 1))); err != nil {
		t.Fatal(err)
	}
	return []event.Image{{MediaType: "image/png", Data: data.Bytes()}}
}

func TestImagesOfTheUserAndOfToolsReachTheModel(t *testing.T) {
	twoReads := fakellm.Turn{Calls: slices.Concat(llmtest.Read("a").Calls, llmtest.Read("b").Calls)}
	onEveryWire(t, turns{twoReads, {Text: "Seen."}}, func(c *llmtest.Talk, _ llm.Wire) {
		c.Messages = append(c.Messages, event.Message{From: event.User, Images: dot(t)})
		c.Step()
		c.Equal("images", c.Last().Images, 1)
		c.Messages[len(c.Messages)-2].Images = dot(t)
		c.Tell("Look.")
		c.Step()
		c.Equal("images", c.Last().Images, 2)
	})
}

func TestAModelThatCannotSeeIsToldOfTheImagesThatItLacks(t *testing.T) {
	llmtest.Run(t, llm.Chat, turns{{Text: "I cannot say."}}, func(c *llmtest.Talk) {
		c.Model = fakellm.Blind
		c.Messages[0].Images = dot(t)
		c.Step()
		c.Equal("images", c.Last().Images, 0)
		c.Contains("message", c.Last().Newest, "You cannot see images")
	})
}

func TestAnyMixOfModelsAndWiresMakesValidRequests(t *testing.T) {
	models := map[llm.Wire][]string{
		llm.Anthropic: {llmtest.Fable, "claude-fable-5-1", "claude-haiku-4-5"},
		llm.Responses: {llmtest.Luna, "gpt-6-sol", llmtest.Local},
		llm.Chat:      {llmtest.Local, llmtest.Luna, "anthropic/claude-opus-4.8"},
	}
	moves := turns{
		{},
		fakellm.Say("So."),
		llmtest.Read("a"),
		fakellm.Patch("*** Begin Patch"),
		fakellm.Use("read", "{"),
		{Think: 9, RefuseThenFallback: true},
	}
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 0))
		script := make(turns, 30)
		for i := range script {
			script[i] = moves[random.IntN(len(moves))]
		}
		llmtest.Run(t, llm.Anthropic, script, func(c *llmtest.Talk) {
			c.Fallback = llmtest.Opus
			for range 10 {
				wire := wires[random.IntN(len(wires))]
				c.Switch(wire)
				c.Model = models[wire][random.IntN(3)]
				c.Cheap = random.IntN(4) == 0
				if reply, err := c.Try(); err != nil {
					c.Fatalf("seed %d: %s on %s: %v", seed, c.Model, wire, err)
				} else if reply.Stop == llm.Complete {
					c.Keep(reply.Message)
				}
			}
		})
	}
}

func TestForeignCallIDsAreMadeValid(t *testing.T) {
	onEveryWire(t, turns{{}}, func(c *llmtest.Talk, _ llm.Wire) {
		for _, id := range []string{"functions.read:0", "0", "0", strings.Repeat("x", 90)} {
			c.Keep(event.Message{From: event.Assistant, Wire: "other", Calls: []event.Call{{ID: id, Name: "read", Input: "{}"}}})
		}
		c.Step()
		if body := string(c.Last().Body); strings.Contains(body, "read:0") || strings.Contains(body, "xxxx") {
			c.Errorf("an invalid id was sent: %s", body)
		}
	})
}

func TestHalfACallIsNeverAnAnswer(t *testing.T) {
	call := llmtest.Read("a/long/path/to/a/file.go").Calls
	for name, turn := range map[string]fakellm.Turn{
		"the stream closes": {Calls: call, Truncate: true},
		"the stream stalls": {Calls: call, Stall: true},
		"the stream fails":  {Calls: call, Status: http.StatusOK},
	} {
		t.Run(name, func(t *testing.T) {
			onEveryWire(t, turns{turn}, func(c *llmtest.Talk, _ llm.Wire) {
				start := time.Now()
				reply, failure := c.Fails(llm.Transient)
				if turn.Stall {
					c.Contains("error", failure.Message, "nothing arrived for "+time.Since(start).String())
				}
				got, want := reply.Usage[0], c.Last().Billed[0]
				if !got.Estimated || got.Output == 0 || got.Prompt() < want.Prompt()*9/10 || got.Prompt() > want.Prompt()*11/10 {
					c.Errorf("usage = %+v, want an estimate near %+v", got, want)
				}
			})
		})
	}
	t.Run("the output limit", func(t *testing.T) {
		onEveryWire(t, turns{{Think: 10, Calls: call}}, func(c *llmtest.Talk, _ llm.Wire) {
			c.MaxOutput = 16
			c.BilledAsCharged(c.Stops(llm.CutOff).Usage)
		})
	})
}

func TestARefusalIsNeverAnAnswer(t *testing.T) {
	onEveryWire(t, turns{{Refuse: true, Text: "Looks good", Calls: llmtest.Read("a").Calls}}, func(c *llmtest.Talk, _ llm.Wire) {
		reply := c.Stops(llm.Refused)
		if reply.Refusal == "" {
			c.Error("the refusal has no explanation")
		}
		c.BilledAsCharged(reply.Usage)
	})
}

func TestAnInterruptReportsWhatWasSpent(t *testing.T) {
	onEveryWire(t, turns{{Text: "Let me explain at length", Stall: true}}, func(c *llmtest.Talk, _ llm.Wire) {
		ctx, cancel := context.WithCancel(c.Context())
		defer cancel()
		c.OnText = func(string) { cancel() }
		reply, err := c.Client.Send(ctx, c.Request)
		if !errors.Is(err, context.Canceled) {
			c.Errorf("error = %v, want the context's", err)
		}
		if len(reply.Usage) != 1 {
			c.Fatalf("usage = %+v, want one entry", reply.Usage)
		}
		if !reply.Usage[0].Estimated {
			c.Errorf("usage = %+v, want an estimate", reply.Usage[0])
		}
		if prompt := reply.Usage[0].Prompt(); prompt < 1000 {
			c.Errorf("the prompt has %d tokens, want at least 1000", prompt)
		}
	})
}

func TestASlowReaderIsNotAStall(t *testing.T) {
	onEveryWire(t, turns{fakellm.Say("Done.")}, func(c *llmtest.Talk, _ llm.Wire) {
		c.OnText = func(string) { time.Sleep(11 * time.Minute) }
		c.Step()
	})
}

func TestKeepAliveCostsNothingWhereThereIsNothingToKeep(t *testing.T) {
	onEveryWire(t, nil, func(c *llmtest.Talk, wire llm.Wire) {
		c.KeepAlive = true
		c.Cheap = wire == llm.Anthropic
		c.Stops(llm.Complete)
		c.Equal("requests", len(c.Server.Requests()), 0)
	})
}
