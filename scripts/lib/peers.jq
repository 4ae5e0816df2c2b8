# A Markdown table of the fastest passing variant beside each peer. The input is a results file, and
# $peers the text of results/peers.tsv.

def words: [.case, (.params | to_entries[] | "\(.key)=\(.value)"), (.inputs // {})[].name];
def rounded($parts): . * $parts | round / $parts;

[.results[] | select(.verdict == "pass" and .time)] as $rows
| "| Operation | Case | Peer | Its µs | Our µs | Ratio |", "|---|---|---|--:|--:|--:|",
  ($peers | split("\n")[] | select(test("^[^#]")) | split("\t") as [$op, $case, $peer, $us]
   | [$rows[] | select(.op == $op and (($case | split(" ")) - words) == [])]
   | (map(words) | unique | length) as $count
   | if $count != 1 then error("\"\($op) \($case)\" matches \($count) cases, not one") else . end
   | (map(.time.median_us) | min) as $ours
   | "| \($op) | `\($case)` | \($peer) | \($us) | \($ours | rounded(if . < 1000 then 10 else 1 end)) | \($us | tonumber / $ours | rounded(100))× |")
