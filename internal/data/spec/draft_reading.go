package spec

import "maps"

// DataKeys writes the keys of [data] that say how files are read, leaving out those that are not set.
func (d *Draft) DataKeys(data Data) {
	d.keyIfSet("encoding", data.Encoding, "")
	d.keyIfSet("sheet", data.Sheet, "")
	d.keyIfSet("layout", data.Layout, "")
	d.keyIfSet("time", string(data.Time), "")
	d.keyIfSet("timezone", data.Timezone, "of days, and of times that name no zone")
	d.keyIfSet("time_marks", data.TimeMarks, "which edge of its interval a time is")
	d.keyIfSet("hour_25", data.Hour25, "")
	d.keyIfSet("date_order", data.DateOrder, "")
	d.keyIfSet("decimal", data.Decimal, "")
	if len(data.Where) > 0 {
		d.Key("where", data.Where.plain(), "the rows to read")
	}
}

// SeriesKeys does the same for a series. The caller writes its column, its unit and when it is known.
func (d *Draft) SeriesKeys(s Series) {
	d.keyIfSet("file", s.File, "")
	if len(s.Where) > 0 {
		d.Key("where", s.Where.plain(), "the rows to read")
	}
	d.keyIfSet("time", string(s.Time), "")
	d.keyIfSet("timezone", s.Timezone, "")
	d.keyIfSet("time_marks", s.TimeMarks, "which edge of its interval a time is")
	d.keyIfSet("readings", s.Readings, "what a row holds")
	if s.Scale != 0 {
		d.Key("scale", s.Scale, "")
	}
	if len(s.Add) > 0 {
		d.Key("add", plainTerms(s.Add), "")
	}
	if len(s.Subtract) > 0 {
		d.Key("subtract", plainTerms(s.Subtract), "")
	}
}

// plainTerms converts terms to their shortest TOML form. A term with only a column becomes a string.
func plainTerms(terms []Term) []any {
	var plain []any
	for _, t := range terms {
		keys := map[string]any{
			"column": string(t.Column), "file": t.File, "time": string(t.Time), "timezone": t.Timezone,
			"time_marks": t.TimeMarks, "readings": t.Readings, "scale": t.Scale,
		}
		maps.DeleteFunc(keys, func(_ string, value any) bool { return value == "" || value == 0.0 })
		if len(t.Where) > 0 {
			keys["where"] = t.Where.plain()
		}
		if len(keys) == 1 && t.Column != "" {
			plain = append(plain, t.Column)
		} else {
			plain = append(plain, keys)
		}
	}
	return plain
}

func (d *Draft) keyIfSet(key, value, remark string) {
	if value != "" {
		d.Key(key, value, remark)
	}
}

// plain converts w to its shortest TOML form, in which a single text has no list around it.
func (w Where) plain() map[string]any {
	plain := map[string]any{}
	for column, texts := range w {
		plain[column] = texts
		if len(texts) == 1 {
			plain[column] = texts[0]
		}
	}
	return plain
}
