"""Named models. The papers' pictures are rebuilt from their prose where marked as reconstructions."""

EXAMPLES = {
    # Reconstruction: a soft intervention on Z in environment 1, a hard one on Y in environment 2.
    "figure-1": "X -> Y [only=1]; X -> Z [changed]; Y -> W; Z -> W",
    "figure-2a": "X -> Z; Z -> Y [only=2]",
    "figure-2b": "X -> Z [only=1]; Z -> Y [only=2]",
    # Reconstruction: the two routes from X to W swap their coefficients.
    "figure-5b": """
        X -> Y [beta=1, beta2=2]; X -> Z [beta=2, beta2=1]
        Y -> W [beta=3, beta2=4]; Z -> W [beta=4, beta2=3]
        {X Y Z W} [noise=1]
    """,
    "section-4.1": "X -> Y; Z -> Y [changed]",
    # In environment 1 the two routes from X to W cancel.
    "example-1": """
        X -> Y [beta=1, beta2=2]; X -> Z [beta=2, beta2=-1]
        Y -> W [beta=2, beta2=-1]; Z -> W [beta=-1, beta2=3]
        {X Y Z W} [noise=1]
    """,
    # The same graph, as the IDI paper's experiment. The paper gives no numbers, and these suit IDI.
    # LDiffPC loses X - Y on them, since regressing X on Y gives 2/5 in both environments.
    "diamond": """
        X -> Y [beta=2, beta2=0.5]; X -> Z [beta=0.25, beta2=2]
        Y -> W [beta=0.25, beta2=2]; Z -> W [beta=-2, beta2=-0.25]
        {X Y Z W} [noise=1]
    """,
    # Reconstruction: a search among neighbours only wrongly keeps X - W.
    "example-2": "X -> Y [changed]; X -> M [changed]; Z -> U [changed]; X -> Z; Y -> W; M -> W; U -> W",
    "witness-a": "X -> Y; W -> Y [changed]",
    "witness-b": "X -> Y; W -> Y [changed]; Y -> C",
    "witness-c": "X -> M [changed]; M -> Y; X -> Y",
    # Two invented clinics. Salt matters more in the second, which records weight in pounds.
    "clinics": """
        {height diet} -> weight [beta=0.7]; weight -> {glucose pressure} [beta=0.6]; weight [gain2=2.2]
        age -> pressure [beta=0.5]; salt -> pressure [beta=0.3, beta2=0.8]; diet -> salt [beta=0.6]
        {age diet glucose height pressure salt weight} [noise=1]
    """,
    # An invented signalling pathway, for a first run.
    "demo": """
        dose -> receptor [beta=0.8]; stress -> receptor [beta=0.5]
        receptor -> kinase [beta=0.9, beta2=0.2]; nutrient -> kinase [only=2, beta=0.7]
        kinase -> growth [beta=0.7]; stress -> growth [beta=-0.6, beta2=0.3]; growth -> size [beta=0.8]
        {dose stress receptor nutrient kinase growth size} [noise=1]
    """,
}
