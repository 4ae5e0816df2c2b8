# A results file, less the rows that would mislead the library. $all holds every recorded file.

def variants: [.results[] | [.op, .variant]] | unique;

# Operations that have gained variants since this file was recorded.
(([$all[] | variants[]] | unique) - variants | map(.[0])) as $outdated
| .results |= map(select(
    (.op | IN($outdated[]) | not)
    # A pick knows only sizes and options, by which it would take these for real task lists:
    # copies of one task, and momenta past d, which the quickest variants refuse.
    and (.params.copies // 1) == 1
    and .case != "high"
))
