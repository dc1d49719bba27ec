package sleet_test

import (
	"database/sql/driver"
	"encoding/json"
	"math"
	"reflect"
	"testing"
	"time"

	"sleet"
)

func TestDecode(t *testing.T) {
	layout := must(sleet.NewLayout("layout=discord"))
	want := sleet.Parts{Time: time.UnixMilli(1462015105796).UTC(), Datacenter: 1, Sequence: 7}
	if parts := must(layout.Decode(175928847299117063)); parts != want {
		t.Errorf("%+v", parts)
	}
	_, err := layout.Decode(-5)
	wantError(t, err, sleet.ErrInvalid, "-5 is negative")
	_, err = sleet.NewLayout("layout=flickr")
	wantError(t, err, sleet.ErrInvalid, "layout=flickr")
}

func TestRange(t *testing.T) {
	layout := must(sleet.NewLayout(""))
	day := time.Date(2024, 4, 30, 0, 0, 0, 0, time.UTC)
	for _, row := range []struct {
		from, to        time.Time
		lowest, highest int64
	}{
		{day, day.AddDate(0, 0, 1), 1785096727557046272, 1785459115422646271},
		{day.Add(-999 * time.Microsecond), day.Add(1), 1785096727557046272, 1785096727561240575},
		{time.Unix(-1<<60, 0), time.Unix(1<<60, 0), 0, math.MaxInt64},
	} {
		if lowest, highest, err := layout.Range(row.from, row.to); lowest != row.lowest || highest != row.highest {
			t.Errorf("%+v: got %d to %d, %v", row, lowest, highest, err)
		}
	}
	_, _, err := layout.Range(day, day)
	wantError(t, err, sleet.ErrInvalid, "")
}

func TestTextAndShards(t *testing.T) {
	const id = 890399407000784896
	for form, text := range map[sleet.Form]string{
		sleet.Decimal: "890399407000784896", sleet.Padded: "0890399407000784896",
		sleet.Hex: "0c5b558b0a801000", sleet.Base32: "0RPTNHC580400", sleet.Base58: "34SPuz68Ly9",
		sleet.Base62: "13m2OsZ9vzk", sleet.ZBase32: "as4itcfeyryy",
	} {
		if must(sleet.Format(id, form)) != text || must(sleet.Parse(text, form)) != id {
			t.Errorf("form %d is not %s", form, text)
		}
	}
	for _, text := range []string{"", "12\x003", "1e9", "9223372036854775808"} {
		_, err := sleet.Parse(text, sleet.Decimal)
		wantError(t, err, sleet.ErrInvalid, "")
	}
	if count := testing.AllocsPerRun(100, func() {
		var buffer [32]byte
		if text, _ := sleet.AppendFormat(append(buffer[:0], "11="...), id, sleet.Base58); string(text) != "11=34SPuz68Ly9" {
			t.Error("the text was not appended")
		}
	}); count != 0 {
		t.Errorf("%v allocations a call", count)
	}
	_, err := sleet.Format(-1, sleet.Hex)
	wantError(t, err, sleet.ErrInvalid, "ID -1")

	if shard := must(sleet.Shard(id, 1000)); shard != 651 {
		t.Errorf("shard %d", shard)
	}
	_, err = sleet.Shard(id, 0)
	wantError(t, err, sleet.ErrInvalid, "0 shards")
}

func TestAnIDIsAStringInJSONAndAnIntegerInSQL(t *testing.T) {
	const id = sleet.ID(890399407000784897)
	sent, received := map[sleet.ID][]sleet.ID{id: {id}}, map[sleet.ID][]sleet.ID{}
	text := must(json.Marshal(sent))
	err := json.Unmarshal(text, &received)
	if string(text) != `{"890399407000784897":["890399407000784897"]}` || !reflect.DeepEqual(sent, received) {
		t.Errorf("%s gave %v, %v", text, received, err)
	}
	for _, wrong := range []string{`890399407000784900`, `"8.9e17"`, `"-1"`, `""`} {
		if json.Unmarshal([]byte(wrong), new(sleet.ID)) == nil {
			t.Errorf("%s was taken", wrong)
		}
	}

	if stored := must(driver.DefaultParameterConverter.ConvertValue(id)); stored != int64(id) {
		t.Errorf("%#v is stored", stored)
	}
	for _, column := range []any{int64(id), id.String(), []byte(id.String())} {
		var read sleet.ID
		if err := read.Scan(column); read != id {
			t.Errorf("%#v gave %d, %v", column, read, err)
		}
	}
	wantError(t, new(sleet.ID).Scan(float64(id)), sleet.ErrInvalid, "float64")
	wantError(t, new(sleet.ID).Scan(nil), sleet.ErrInvalid, "nil")
}
