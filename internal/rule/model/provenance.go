package model

import "time"

// Provenance says how a model was trained. It holds no clock time, so that the
// same spec, data and seed give the same file.
type Provenance struct {
	Method string `json:"method"`
	// Candidate names the variant of the method that was chosen.
	Candidate string `json:"candidate,omitempty"`
	Seed      uint64 `json:"seed"`

	DataSHA256 string `json:"data_sha256,omitempty"`
	// From and To span the training data, To exclusive. They are zero for data without times.
	From time.Time `json:"from,omitzero"`
	To   time.Time `json:"to,omitzero"`
	// Examples counts the decisions that were learnt from.
	Examples int `json:"examples"`
	// LastRows is a fingerprint of the end of training data without times. Retraining finds the new rows by it.
	LastRows string `json:"last_rows,omitempty"`
	// RetrainedFrom is the id of the model that this one replaced. ChosenOnExamples is set if it reused
	// that model's candidate, and is the number of examples when the candidate was chosen.
	RetrainedFrom    string `json:"retrained_from,omitempty"`
	ChosenOnExamples int    `json:"chosen_on_examples,omitempty"`

	// CostUnit says what the costs below measure, such as "EUR/day".
	CostUnit string `json:"cost_unit,omitempty"`
	// ValidationCost is nil where no rows were held out.
	ValidationCost *float64 `json:"validation_cost,omitempty"`
	// Baseline and Ranges are the training statistics that a controller compares its results and inputs
	// with. Either may be nil.
	Baseline *Baseline             `json:"yardstick,omitempty"`
	Ranges   map[string][2]float32 `json:"ranges,omitempty"`
	// CompactionCost is how much fitting the file to its size budget raised the validation cost.
	CompactionCost float64      `json:"compaction_cost,omitempty"`
	Trials         []Trial      `json:"trials,omitempty"`
	Curve          []CurvePoint `json:"curve,omitempty"`
	// Interrupted marks the best model so far of a run that was stopped.
	Interrupted bool `json:"interrupted,omitempty"`
}

// Baseline is the validation data's cost when nothing is done, and with perfect foresight.
type Baseline struct {
	IdleCost      float64 `json:"idle_cost"`
	HindsightCost float64 `json:"hindsight_cost"`
}

// Trial is one candidate's result on the validation data.
type Trial struct {
	Method         string  `json:"method"`
	Candidate      string  `json:"candidate"`
	ValidationCost float64 `json:"validation_cost"`
}

// CurvePoint is the state of training after an epoch.
type CurvePoint struct {
	Epoch int `json:"epoch"`
	// Loss is the mean training loss, in the method's own scale.
	Loss float32 `json:"loss"`
	// Violation is the mean amount by which the scaled limits were broken before the projection.
	Violation float32 `json:"violation,omitempty"`
	// ValidationCost is 0 where no rows were held out.
	ValidationCost float32 `json:"validation_cost,omitempty"`
}
