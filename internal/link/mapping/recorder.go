package mapping

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/tidwall/gjson"

	"github.com/edgerule/edgerule/internal/support/safetext"
	"github.com/edgerule/edgerule/runtime/message"
)

// Recorder reads messages through a mapping, and remembers the last on each topic, for edgeruled check.
// It serves one goroutine at a time.
type Recorder struct {
	mapping *Mapping
	heard   map[string]*heard
}

// heard is what has come on one topic.
type heard struct {
	count   int
	payload string
	// read is what each of the topic's inputs made of the last payload.
	read []string
}

// NewRecorder returns a recorder that has heard nothing yet.
func NewRecorder(m *Mapping) *Recorder { return &Recorder{mapping: m, heard: map[string]*heard{}} }

// Inbound records a message, and returns what the mapping makes of it.
func (r *Recorder) Inbound(m message.Message) []message.Message {
	mapped := r.mapping.Inbound(m)
	if len(mapped) == 0 {
		return nil
	}
	h := cmp.Or(r.heard[m.Topic], &heard{})
	*h = heard{count: h.count + 1, payload: excerpt(m.Payload)}
	if m.Retained {
		h.payload += " (retained)"
	}
	for _, read := range mapped {
		h.read = append(h.read, summary(read))
	}
	if len(r.heard) < maxInputs || r.mapping.terms[m.Topic] != nil {
		r.heard[m.Topic] = h
	}
	return mapped
}

// WriteTable writes a row for each topic of each input, and for each plain topic that was heard.
func (r *Recorder) WriteTable(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\ninput\ttopic\theard\tlast payload\tread as")
	row := func(name, topic, read string) {
		h := cmp.Or(r.heard[topic], &heard{payload: "-"})
		fmt.Fprintf(table, "%s\t%s\t%d\t%s\t%s\n", safetext.Line(name), safetext.Line(topic), h.count, h.payload, read)
	}
	for _, in := range r.mapping.inputs {
		row(in.Name, in.terms[0].topic, r.reading(in))
		for _, t := range in.terms[1:] {
			row("  +", t.topic, "")
		}
	}
	for _, topic := range slices.Sorted(maps.Keys(r.heard)) {
		if r.mapping.terms[topic] == nil {
			name := strings.TrimPrefix(topic, r.mapping.Prefix())
			row(strings.TrimPrefix(name, message.Input), topic, r.heard[topic].read[0])
		}
	}
	return table.Flush()
}

// reading returns what the controller last got from an input.
func (r *Recorder) reading(in *input) (text string) {
	first := in.terms[0]
	switch {
	case !slices.ContainsFunc(in.terms, func(t *term) bool { return r.heard[t.topic] != nil }):
		return "-"
	case in.isSum():
		total, _ := in.sum(r.mapping.Now(), r.mapping.maxAge)
		text = summary(message.Message{Payload: []byte(total)})
	default:
		text = r.heard[first.topic].read[slices.Index(r.mapping.terms[first.topic], first)]
	}
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += " " + in.modelUnit
	}
	return text
}

// excerpt makes a payload short, and safe for a terminal.
func excerpt(payload []byte) string {
	const most = 32
	if len(payload) == 0 {
		return "(empty)"
	}
	if len(payload) > most {
		return safetext.Line(string(payload[:most])) + "..."
	}
	return safetext.Line(string(payload))
}

func summary(read message.Message) string {
	entries := gjson.ParseBytes(read.Payload)
	switch {
	case read.Topic == ErrorTopic:
		return "unreadable"
	case string(read.Payload) == noValue:
		return "no value"
	case entries.IsArray() && entries.Get("0").Exists():
		return safetext.Line(fmt.Sprintf("%s values, the first %.12s at %.25s", entries.Get("#"), entries.Get("0.value"), entries.Get("0.start")))
	}
	return excerpt(read.Payload)
}
