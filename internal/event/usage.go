package event

// Tokens counts tokens the same way for every provider: each prompt token is in
// exactly one of Input, CacheRead, WriteShort and WriteLong, and Reasoning is a
// part of Output.
type Tokens struct {
	Input      int `json:"input_tokens"`
	CacheRead  int `json:"cache_read_tokens"`
	WriteShort int `json:"cache_write_tokens"`
	WriteLong  int `json:"cache_write_long_tokens"`
	Output     int `json:"output_tokens"`
	Reasoning  int `json:"reasoning_tokens"`
}

// Prompt is the size of the whole prompt.
func (t Tokens) Prompt() int { return t.Input + t.CacheRead + t.WriteShort + t.WriteLong }

// Plus returns the sum of two counts.
func (t Tokens) Plus(u Tokens) Tokens {
	return Tokens{
		t.Input + u.Input, t.CacheRead + u.CacheRead, t.WriteShort + u.WriteShort,
		t.WriteLong + u.WriteLong, t.Output + u.Output, t.Reasoning + u.Reasoning,
	}
}

// A Tier is the class of service that a request was billed at.
type Tier string

// The tiers.
const (
	Standard Tier = ""
	Batch    Tier = "batch"
	Flex     Tier = "flex"
	Priority Tier = "priority" // also Anthropic's fast mode
)

// A Purpose is the reason for a request that was not one of a role's turns.
type Purpose string

// The purposes.
const (
	Turn      Purpose = ""
	KeepAlive Purpose = "keepalive"
	Discarded Purpose = "discarded" // refused, cut off or broken, and billed all the same
)

// Usage is what one model was paid for one attempt at a request.
type Usage struct {
	Provider     string  `json:"provider"`
	Model        string  `json:"model"` // the one that answered
	Conversation string  `json:"conversation,omitempty"`
	Purpose      Purpose `json:"purpose,omitempty"`
	Tier         Tier    `json:"tier,omitempty"`
	// Regional is set if the provider charged its surcharge for a pinned region.
	Regional bool `json:"regional,omitempty"`
	Tokens
	// CostUSD is nil if the model has no price.
	CostUSD *float64 `json:"cost_usd"`
	// Estimated is set if the provider did not report all of the counts, or if the price is not its own.
	Estimated bool `json:"estimated,omitempty"`
	// Subscription is set if a plan may have paid: CostUSD is then the list-price equivalent.
	Subscription bool    `json:"subscription,omitempty"`
	Seconds      float64 `json:"seconds"`
}

// A Bill sums usage.
type Bill struct {
	// CostUSD is nil if any line's is; KnownUSD is the sum of the priced lines.
	CostUSD  *float64   `json:"cost_usd"`
	KnownUSD float64    `json:"known_usd"`
	Lines    []BillLine `json:"bill"`
	// RequestUSD is the part that the user's latest request has cost. It is nil if that used a model with no price.
	RequestUSD *float64 `json:"request_cost_usd,omitempty"`
	// CacheHitRate is the share of prompt tokens that were read from a cache, from 0 to 1.
	CacheHitRate float64 `json:"cache_hit_rate"`
	// SoloEstimateUSD estimates the same work on the orchestrator's model alone.
	// It is nil if nothing was delegated or that model has no price.
	SoloEstimateUSD *float64 `json:"solo_estimate_usd,omitempty"`
}

// A BillLine sums one role's use of one model.
type BillLine struct {
	Role  Role   `json:"role"`
	Model string `json:"model"`
	Turns int    `json:"turns"` // requests whose purpose is [Turn]
	Tokens
	CostUSD      *float64 `json:"cost_usd"`
	Subscription bool     `json:"subscription,omitempty"`
	Estimated    bool     `json:"estimated,omitempty"`
}

// Type implements [Body].
func (Usage) Type() string { return "usage" }
