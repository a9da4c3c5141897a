# Notes on ImageNet's 1,000 classes, by their index.

# Classes whose first name would be taken for something else.
names:
  7: rooster
  21: kite bird
  134: crane bird
  264: Cardigan Welsh corgi
  312: cricket insect
  339: sorrel horse
  408: amphibious vehicle
  458: memorial tablet
  517: construction crane
  673: computer mouse
  681: notebook computer
  705: railway carriage
  718: bridge pier
  724: pirate ship
  726: carpenter's plane
  738: flowerpot
  989: rose hip
  998: ear of corn

# Everyday words, and the classes that each covers.
groups:
  aircraft: [404, 405, 895, 908]
  apple: [948]
  bag: [414, 636, 728, 748]
  baseball: [429, 981]
  bear: [294-297]
  bed: [564]
  beer: [440, 441]
  bicycle: [444, 671]
  big cat: [286, 288-293]
  bird: [7-24, 80-100, 127-146]
  boat: [403, 472, 484, 510, 554, 576, 625, 628, 724, 780, 814, 871, 914]
  book: [917, 921]
  bottle: [440, 720, 737, 898, 907]
  bowl: [659, 809]
  bread: [930-932]
  bridge: [718, 821, 839, 888]
  building: [425, 437, 442, 449, 483, 497, 498, 538, 580, 663, 668, 698, 727, 743, 832, 853, 858]
  bus: [654, 779, 874]
  butterfly: [321-326]
  camera: [732, 759]
  car: [436, 468, 479, 511, 581, 609, 627, 656, 661, 751, 817]
  cat: [281-285]
  chair: [423, 559, 765]
  clock: [409, 530, 892]
  clothing:
    [
      399,
      400,
      411,
      445,
      474,
      501,
      568,
      578,
      601,
      608,
      610,
      614,
      617,
      638,
      639,
      652,
      655,
      689,
      697,
      735,
      775,
      834,
      841,
      842,
      869,
    ]
  computer: [508, 527, 620, 681]
  cosmetics: [551, 585, 629, 631, 711, 838]
  cow: [345]
  cup: [504, 968]
  dessert: [927-929, 960]
  dog: [151-268]
  elephant: [101, 385, 386]
  fish: [0-6, 389-397]
  flower: [984-986]
  food: [923-957, 959-965]
  frog: [30-32]
  fruit: [948-957]
  furniture: [423, 453, 493, 495, 516, 520, 526, 532, 548, 559, 564, 703, 765, 831, 857, 894]
  horse: [339, 603]
  insect: [300-326]
  monkey: [365-382]
  monument: [562, 649, 682, 863, 873]
  motorcycle: [665, 670]
  mountain: [970, 972, 980]
  mushroom: [947, 991-997]
  musical instrument:
    [
      401,
      402,
      420,
      432,
      486,
      513,
      541,
      546,
      558,
      566,
      577,
      579,
      593,
      594,
      641,
      642,
      683,
      684,
      687,
      699,
      776,
      822,
      875,
      881,
      889,
    ]
  phone: [487, 528, 707]
  place of worship: [406, 497, 663, 668, 832]
  rabbit: [330-332]
  reptile: [33-50, 52-68]
  sailboat: [484, 780, 871, 914]
  sandwich: [933, 934]
  sheep: [348, 349]
  shoe: [502, 514, 630, 770, 774]
  shop: [415, 424, 454, 467, 509, 582, 788, 860, 865]
  spider: [72-77]
  tent: [672]
  toilet: [861]
  tool: [491, 587, 596, 726, 740, 784, 792]
  train: [466, 547, 565, 705, 820, 829]
  truck: [555, 569, 675, 717, 734, 864, 867]
  vegetable: [936-946]
  watch: [531, 826]
  wine: [907, 966]
