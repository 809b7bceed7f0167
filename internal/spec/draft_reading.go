package spec

// DataKeys writes those keys of [data] that say how files are read, where they are set.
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

func (d *Draft) keyIfSet(key, value, remark string) {
	if value != "" {
		d.Key(key, value, remark)
	}
}

// plain gives a single text without a list around it.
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
