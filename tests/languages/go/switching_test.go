// The recipe of docs/switching.md, against the real bwmarrin/snowflake.
package user

import (
	"fmt"
	"testing"

	"github.com/bwmarrin/snowflake"

	"sleet"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// takeOver checks that each library reads the other's ID as its own, and that the IDs go on rising.
func takeOver(t *testing.T, node *snowflake.Node, options string, datacenter, machine int64) {
	var last snowflake.ID
	for i := 0; i < 10000; i++ {
		last = node.Generate()
	}
	ids, err := sleet.Open(fmt.Sprintf("%s registry='%s' after=%d", options, t.TempDir(), last))
	check(t, err)
	defer ids.Close()
	id, err := ids.Next()
	check(t, err)
	first := snowflake.ID(id)
	if first <= last || first.Node() != last.Node() || first.Time()-last.Time() > 60000 {
		t.Errorf("%d does not follow %d", first, last)
	}

	for _, one := range []snowflake.ID{last, first} {
		parts, err := ids.Layout().Decode(one.Int64())
		check(t, err)
		if parts.Time.UnixMilli() != one.Time() || parts.Sequence != one.Step() ||
			parts.Datacenter != datacenter || parts.Machine != machine {
			t.Errorf("%d decodes as %+v", one, parts)
		}
		for form, want := range map[sleet.Form]string{
			sleet.Decimal: one.String(), sleet.ZBase32: one.Base32(), sleet.Base58: one.Base58(),
		} {
			if text, _ := sleet.Format(one.Int64(), form); text != want {
				t.Errorf("%s is not %s", text, want)
			}
		}
	}
}

func TestItsDefaults(t *testing.T) {
	node, err := snowflake.NewNode(37)
	options := "layout=time:41,node:10,sequence:12 machine=37"
	check(t, err)
	takeOver(t, node, options, 0, 37)
	takeOver(t, node, "datacenter=1 machine=5", 1, 5)
}

func TestOtherBitsAndEpoch(t *testing.T) {
	defer func(epoch int64) {
		snowflake.Epoch, snowflake.NodeBits, snowflake.StepBits = epoch, 10, 12
	}(snowflake.Epoch)
	snowflake.Epoch, snowflake.NodeBits, snowflake.StepBits = 1704067200000, 8, 14
	node, err := snowflake.NewNode(37)
	options := "layout=time:41,node:8,sequence:14 epoch=1704067200000 machine=37"
	check(t, err)
	takeOver(t, node, options, 0, 37)
}
